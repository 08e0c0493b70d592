/* Keeps hwloc's plugins out of blasmuxd, which asks for none of the devices that they discover.
 * A wheel's copy of hwloc would load the system's plugins, which are built for another version. */
#include <stdlib.h>

__attribute__((constructor)) static void plugins_disable(void)
{
    setenv("HWLOC_PLUGINS_PATH", "/dev/null", 1);
}
