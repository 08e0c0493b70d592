/* blasmux doctor. Each check calls the code that the library uses, so it finds what a program
 * would. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/search_path.h"
#include "blasmux.h"
#include "cli/commands.h"
#include "cli/cuda_check.h"
#include "cli/findings.h"
#include "cli/imports.h"
#include "cli/program.h"
#include "cli/sample.h"
#include "cli/servers.h"
#include "cli/tool.h"
#include "client/connect/gpus.h"
#include "client/connect/launch.h"
#include "client/host/memory.h"
#include "client/report/counts_file.h"
#include "client/route/route.h"
#include "cpu/chosen.h"
#include "cpu/run.h"

static void settings_check(struct findings *findings)
{
    const struct settings *settings = settings_get();
    int wrong = settings_warn(settings, environ);
    if (wrong)
        finding_add(findings, "settings", VERDICT_PROBLEM, "correct them as the warnings say",
                    "%d BLASMUX_ variable%s not understood", wrong, wrong == 1 ? " is" : "s are");
    else if (settings->mode == MODE_CPU)
        finding_add(findings, "settings", VERDICT_NOTE, "unset BLASMUX_MODE",
                    "offload is switched off");
    else
        finding_add(findings, "settings", VERDICT_OK, "", "understood; the scope is \"%s\"",
                    settings->scope);
}

/* Returns whether a CPU library was found. */
static bool library_check(struct findings *findings)
{
    if (!cpu_find(ABI_LP64, "dgemm_")) {
        finding_add(findings, "cpu_library", VERDICT_PROBLEM,
                    "install OpenBLAS, or set BLASMUX_CPU_BLAS",
                    "none was found, so only a preload under a program with its own BLAS can work");
        return false;
    }
    const char *path = cpu_library_in_use();
    if (chosen_was_refused())
        finding_add(findings, "cpu_library", VERDICT_PROBLEM, "correct or unset BLASMUX_CPU_BLAS",
                    "BLASMUX_CPU_BLAS cannot be used, and %s stands in", path);
    else
        finding_add(findings, "cpu_library", VERDICT_OK, "", "%s, on %d threads", path,
                    (int)max64(cpu_thread_count(ABI_LP64), 1));
    return true;
}

static void limits_check(struct findings *findings)
{
    enum { ENOUGH_FILES = 256, ENOUGH_TASKS = 256 };
    struct rlimit files;
    struct rlimit tasks;
    struct rlimit size;
    getrlimit(RLIMIT_NOFILE, &files);
    getrlimit(RLIMIT_NPROC, &tasks);
    getrlimit(RLIMIT_FSIZE, &size);
    if (host_address_space_is_tight())
        finding_add(findings, "limits", VERDICT_PROBLEM,
                    "raise ulimit -v, or start blasmuxd outside the limit",
                    "the address space is limited to under 8 GiB, and CUDA reserves more");
    else if (size.rlim_cur < 128 * MIB)
        finding_add(findings, "limits", VERDICT_PROBLEM, "raise ulimit -f to 128 MiB",
                    "the limit on file size also binds the server's shared memory");
    else if (files.rlim_max < ENOUGH_FILES || tasks.rlim_cur < ENOUGH_TASKS)
        finding_add(findings, "limits", VERDICT_NOTE,
                    "raise ulimit -n and ulimit -u to 256 or more",
                    "few descriptors or processes are allowed, so a server may not start, or take "
                    "few clients");
    else
        finding_add(findings, "limits", VERDICT_OK, "",
                    "enough address space, descriptors and processes");
}

static void gpu_check(struct findings *findings, const struct gpu *gpu)
{
    static const char *const modes[] = {"shared", "in exclusive mode", "in prohibited mode"};
    static const char *const remedies[] = {"", "use one BLASMUX_SCOPE for all that should share it",
                                           "ask the administrator to change its compute mode"};
    static const enum verdict verdicts[] = {VERDICT_OK, VERDICT_NOTE, VERDICT_PROBLEM};
    char memory[QUANTITY_TEXT_BYTES];
    finding_add(findings, "gpu", verdicts[gpu->compute_mode], remedies[gpu->compute_mode],
                "%d: %s, %s, %s", gpu->index, gpu->name, format_bytes(gpu->memory_bytes, memory),
                modes[gpu->compute_mode]);
}

/* Returns whether blasmuxd could be asked. */
static bool survey_check(struct findings *findings)
{
    if (settings_get()->wants_no_gpu) {
        finding_add(findings, "gpu", VERDICT_PROBLEM, "unset BLASMUX_DEVICE",
                    "BLASMUX_DEVICE asks for no GPU");
        return false;
    }
    if (gpus_survey(environ) != REASON_NONE) {
        finding_add(findings, "server", VERDICT_PROBLEM,
                    "install blasmux again; unless it is from a wheel, blasmuxd needs libhwloc",
                    "blasmuxd %s", *launch_path() ? "cannot be run" : "is not beside this command");
        return false;
    }
    return true;
}

/* Returns whether there is a GPU. */
static bool gpus_check(struct findings *findings)
{
    const struct survey *survey = gpus_known();
    if (settings_get()->sim.gpus)
        finding_add(findings, "driver", VERDICT_NOTE, "unset BLASMUX_DEVICE for real work",
                    "the GPUs are simulated");
    else if (survey->driver_version)
        finding_add(findings, "driver", VERDICT_OK, "", "for CUDA %d.%d",
                    survey->driver_version / 1000, survey->driver_version % 1000 / 10);
    else
        finding_add(findings, "driver", VERDICT_PROBLEM,
                    "run on a GPU node; in a container, pass --gpus or --nv", "%s",
                    survey->trouble);
    if (!survey->count && (survey->driver_version || settings_get()->sim.gpus))
        finding_add(
            findings, "gpu", VERDICT_PROBLEM,
            "ask the batch system for a GPU, and check CUDA_VISIBLE_DEVICES and BLASMUX_DEVICE",
            "%s", survey->trouble);
    for (int i = 0; i < survey->count; i++)
        gpu_check(findings, &survey->gpus[i]);
    return survey->count > 0;
}

static void gemm_check(struct findings *findings, bool has_gpu, bool has_cublas)
{
    struct routed_call routed = {.call = sample_make()};
    blasmux_set_mode(BLASMUX_MODE_GPU);
    bool on_gpu = has_gpu && route(&routed, ABI_LP64, REASON_NONE);
    if (!on_gpu)
        cpu_run(ABI_LP64, &routed.call);
    const struct reason_row *why = &reason_rows[routed.reason];
    bool unexplained = routed.reason == REASON_NO_DEVICE || routed.reason == REASON_DEVICE_ERROR ||
                       routed.reason == REASON_SERVER_DIED;
    if (!sample_is_right(&routed.call))
        finding_add(findings, "gemm", VERDICT_PROBLEM,
                    "do not use this machine until it has been checked",
                    "the %s gave a wrong product", on_gpu ? "GPU" : "CPU library");
    else if (has_gpu && !has_cublas && unexplained)
        finding_add(findings, "gemm", VERDICT_NOTE, "",
                    "right, but on the CPU: the server cannot use the GPU without cuBLAS");
    else if (has_gpu && routed.reason)
        finding_add(findings, "gemm", VERDICT_PROBLEM,
                    unexplained ? "run blasmuxd in a terminal, where it says what is wrong"
                                : why->remedy,
                    "right, but on the CPU: %s", why->meaning);
    else
        finding_add(findings, "gemm", VERDICT_OK, "", "a product on the %s is right",
                    on_gpu ? "GPU" : "CPU");
    free(routed.call.matrix[OPERAND_A].data);
}

static void servers_check(struct findings *findings)
{
    struct servers servers = servers_find(false);
    for (struct found_server *server = servers.list; server < servers.list + servers.count;
         server++) {
        if (!server_ask(server))
            continue;
        const struct status *status = &server->status;
        if (status->state == REASON_NONE)
            finding_add(findings, "server", VERDICT_OK, "",
                        "process %d measured %.0f GB/s in, %.0f out, and %.0f GF/s in DGEMM",
                        status->pid, status->rates.upload, status->rates.download,
                        status->rates.flops[F64]);
        else
            finding_add(findings, "server", VERDICT_NOTE, "if it stays so, run blasmux stop",
                        "that of %s is not serving: %s", server->uuid, server_state(server));
    }
    servers_free(&servers);
}

/* Reports a libblas.so.3 in the program's DT_RPATH, which hides the stand-in. DT_RPATH is searched
 * before LD_LIBRARY_PATH, also for the libraries that the program loads later. */
static void rpath_check(struct findings *findings, const char *path, const char *rpath)
{
    char *real = realpath(path, NULL);
    const char *owner = real ? real : path;
    bool is_found = false;
    for (char folder[2 * PATH_MAX]; !is_found && search_path_next_folder(&rpath, owner, folder);) {
        char *guess = text_make("%s/libblas.so.3", folder);
        char *blas = realpath(guess, NULL);
        is_found = blas != NULL;
        if (is_found && !strstr(blas, "/blasmux/libblas.so.3"))
            finding_add(
                findings, "stand_in", VERDICT_NOTE, "use blasmux run, or a preload",
                "%s ignores the stand-in libblas.so.3: its RPATH leads to %s first, as in conda",
                path, blas);
        free(guess);
        free(blas);
    }
    free(real);
}

static void program_check(struct findings *findings, const char *name)
{
    char *path = tool_find(name);
    struct dynamic program = dynamic_read(path);
    if (!program.is_library)
        program_examine(findings, name);
    rpath_check(findings, path, program.rpath);
    imports_examine(findings, path, &program);
    dynamic_free(&program);
    free(path);
}

int command_doctor(const struct options *options)
{
    struct findings findings = {options->json};
    settings_suppress_warnings();
    counts_file_disable();
    settings_check(&findings);
    bool has_library = library_check(&findings);
    limits_check(&findings);
    bool has_survey = survey_check(&findings);
    bool has_gpu = has_survey && gpus_check(&findings);
    bool has_cublas = has_survey && (settings_get()->sim.gpus || cuda_check(&findings));
    if (has_library)
        gemm_check(&findings, has_gpu, has_cublas);
    servers_check(&findings);
    if (options->count)
        program_check(&findings, options->arguments[0]);
    if (options->json) {
        printf("{\"problems\": %d, ", findings.problems);
        table_print_json(&findings.table, "checks");
        puts("}");
    }
    return findings.problems ? EXIT_PROBLEM : 0;
}
