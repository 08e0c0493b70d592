/* Settings on the command line, such as --min-size 256. */
#pragma once

#include "settings/settings.h"

/* Whether its option may stand without a value. */
bool setting_is_switch(enum setting_id id);

/* For the option that getopt has just returned. Ends the command if its value is wrong. */
void setting_option_take(enum setting_id id, const char *name, char *const *argv,
                         bool program_follows);
