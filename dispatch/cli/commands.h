/* The subcommands of blasmux. Each returns the exit status. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { EXIT_PROBLEM = 1, EXIT_USAGE = 2 };

enum summary_form { SUMMARY_SHORT, SUMMARY_JSON, SUMMARY_FULL };

struct options {
    enum summary_form form; /* of a summary */
    bool json, all, reference;
    bool scalapack;              /* run: the user says that every rank gets the preload */
    int64_t frames, interval_ns; /* top; AUTO if not given */
    int count;
    char **arguments; /* what follows the options, ending in NULL */
};

int command_attach(const struct options *options);
int command_config(const struct options *options);
int command_doctor(const struct options *options);
int command_explain(const struct options *options);
int command_profile(const struct options *options);
int command_report(const struct options *options);
int command_run(const struct options *options);
int command_status(const struct options *options);
int command_stop(const struct options *options);
int command_top(const struct options *options);
int command_topo(const struct options *options);

/* Prints "blasmux: ..." to stderr, and returns the status. */
__attribute__((format(printf, 2, 3))) int complain(int status, const char *format, ...);

/* Ends the command if an allocation has failed. */
void *allocated(void *memory);

/* A new string. */
__attribute__((format(printf, 1, 2))) char *text_make(const char *format, ...);
