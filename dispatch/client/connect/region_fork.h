/* Makes the blocks of blasmux_malloc behave like malloc's across fork. */
#pragma once

/* Installs the fork handlers, the first time. Call it before a region is added to the table. */
void region_fork_handlers_install(void);
