/* What the libraries export and need, and how they find the CPU library. */
#include <dlfcn.h>

#include "blas/forward/supplied.h"
#include "tests/support/fixture.h"
#include "tests/support/solve.h"

SUITE(abi);

#define EXPORTS                                                                                    \
    "nm -D --defined-only %s | awk '$3 !~ /^(__(odr_|start_|stop_)|blasmux_private_)/ { print $3 " \
    "}' | LC_ALL=C sort"
#define LISTED "tr ' ' '\\n' <$ROOT/tests/exports.txt"
#define OFFLOADED "'^(cblas_)?[sdcz](gemm(t|tr)?|(sy|he)(mm|rk|r2k)|trmm|trsm)_?$'"
#define EXTENSIONS                                                                         \
    "printf '%%s\\n' {s,d,c,z}gemm_batch_ cblas_{s,d,c,z}gemm_batch goto_set_num_threads " \
    "openblas_{set_num_threads,get_num_threads,get_num_procs,get_parallel}{,_} "           \
    "openblas_get_{config,corename}"
#define LIBRARIES "$LIB/libblasmux.so $LIB/libblasmux_preload.so.0 $LIB/blasmux/libblas.so.3"

Test(abi, the_drop_in_exports_the_list_and_the_extensions)
{
    cr_assert_str_empty(shell("diff <(" EXPORTS ") <({ " LISTED "; " EXTENSIONS
                              "; } | LC_ALL=C sort)",
                              "$LIB/blasmux/libblas.so.3"));
    cr_assert_str_empty(
        shell("comm -13 <(" LISTED " | sort) <(" EXPORTS " | sort)", netlib_blas()));
}

/* Writes the names that are offloaded, timed or shared, in all four families, to the file
 * `offloaded`. */
static void offloaded_list(void)
{
    FILE *file = fopen("lapack", "we");
    cr_assert(file);
    for (int i = 0; i < lapack_routine_count(); i++)
        fprintf(file, "%s_\n", lapack_routine(i));
    fclose(file);
    shell("for name in $(cat lapack; printf '%%s_\\n' " UNTAKEN_NAMES
          "; echo cblas_{s,d,c,z}{gemv,copy} {s,d,c,z}copy_; " LISTED " | grep -E " OFFLOADED
          "); do "
          "printf '%%s\\n' $name ${name}64_ scipy_$name scipy_${name}64_; done >offloaded");
}

Test(abi, the_library_adds_only_lapack_and_the_wide_names)
{
    offloaded_list();
    cr_assert_str_empty(shell("diff <(" EXPORTS ") <({ " LISTED
                              "; cat offloaded; echo __gmon_start__; } | LC_ALL=C sort -u)",
                              "$LIB/libblasmux.so"));
}

Test(abi, the_preload_has_only_what_is_offloaded_timed_or_shared_and_the_api)
{
    offloaded_list();
    cr_assert_str_empty(
        shell("diff <(" EXPORTS ") <({ " LISTED
              " | grep ^blasmux_; cat offloaded; echo __gmon_start__; } | LC_ALL=C sort)",
              "$LIB/libblasmux_preload.so.0"));
}

/* The loader, which has __tls_get_addr, is part of libc. */
Test(abi, it_needs_only_libc)
{
    const char *needed =
        shell("readelf -d " LIBRARIES " | grep NEEDED | grep -vE 'san\\.so|ld-linux'");
    cr_assert(occurrences(needed, "libc.so.6") == 3 && occurrences(needed, "NEEDED") == 3, "%s",
              needed);
}

/* The linker marks a library for branch protection only if the C runtime's start files are marked
 * too. So this test checks our object files, and not the library. */
Test(abi, every_entry_is_a_landing_pad_and_every_object_says_so)
{
    cr_assert_str_empty(
        shell("for object in $(cd $ROOT && find blas -name '*.[cS]'); do "
              "readelf -n $LIB/../obj/${object%%.*}.o | grep -E 'IBT, SHSTK|BTI, PAC' >/dev/null "
              "|| echo $object; done"));
#ifdef __x86_64__
    const uint32_t landing_pad = 0xfa1e0ff3;
#else
    const uint32_t landing_pad = 0xd503245f;
#endif
    static const char *const names[] = {"dgemm_", "cblas_ztrsm", "ddot_", "dgetrf_"};
    for (int i = 0; i < 4; i++) {
        const void *code = dlsym(RTLD_DEFAULT, names[i]);
        cr_expect(code && memcmp(code, &landing_pad, sizeof landing_pad) == 0, "%s", names[i]);
    }
}

Test(abi, every_export_has_a_target)
{
    char *names = strdup(shell(LISTED " | grep -vE 'gemmt|^blasmux_|^[CR]'"));
    char *rest = names;
    int supplied = 0;
    for (const char *name; (name = strsep(&rest, "\n")) && *name;) {
        supplied += supplied_find(name) != NULL;
        cr_expect(supplied_find(name) || reference_find(name), "%s has no target", name);
    }
    free(names);
    cr_assert_eq(supplied, 24);
}

Test(abi, the_supplied_functions_agree_with_netlib)
{
    static const char *const names[] = {
        "sasumsub_",  "dasumsub_",  "scasumsub_", "dzasumsub_", "snrm2sub_",  "dnrm2sub_",
        "scnrm2sub_", "dznrm2sub_", "isamaxsub_", "idamaxsub_", "icamaxsub_", "izamaxsub_",
        "sdotsub_",   "ddotsub_",   "dsdotsub_",  "cdotcsub_",  "cdotusub_",  "zdotcsub_",
        "zdotusub_",  "sdsdotsub_", "scabs1sub_", "dcabs1sub_"};
    /* Every sum and norm of these is exact. */
    const float singles[] = {3, -4, 0, 12, 0, 0};
    const double doubles[] = {3, -4, 0, 12, 0, 0};
    void *libraries[] = {RTLD_DEFAULT, dlopen(netlib_blas(), RTLD_NOW)};
    const int one = 1;
    for (int turn = 0; turn < 2 * 22; turn++) {
        const char *name = names[turn / 2];
        const int n = turn % 2 * 2;
        const void *x = strchr("sc", name[*name == 'i']) || strcmp(name, "dsdotsub_") == 0
                            ? (const void *)singles
                            : doubles;
        double results[2][2] = {{0}};
        for (int i = 0; i < 2; i++) {
            typedef const void *p;
            void (*routine)(p, p, p, p, p, p, p) = NULL;
            *(void **)&routine = dlsym(libraries[i], name);
            cr_assert(routine);
            if (strstr(name, "cabs1"))
                routine(x, results[i], NULL, NULL, NULL, NULL, NULL);
            else if (strstr(name, "sdsdot"))
                routine(&n, x, x, &one, x, &one, results[i]);
            else if (strstr(name, "dot"))
                routine(&n, x, &one, x, &one, results[i], NULL);
            else
                routine(&n, x, &one, results[i], NULL, NULL, NULL);
        }
        cr_expect(results[0][0] == results[1][0] && results[0][1] == results[1][1], "%s, n = %d",
                  name, n);
    }
    float (*scabs1)(const void *) = NULL;
    double (*dcabs1)(const void *) = NULL;
    *(void **)&scabs1 = dlsym(RTLD_DEFAULT, "cblas_scabs1");
    *(void **)&dcabs1 = dlsym(RTLD_DEFAULT, "cblas_dcabs1");
    cr_assert(scabs1 && dcabs1 && scabs1(singles) == 7 && dcabs1(doubles) == 7);
}

Test(abi, invalid_calls_reach_a_handler_in_a_shared_library)
{
    EXPECT_TEXT(shell("handled"), "DGEMM 2, DGEMM 13, DGEMMT 8, DGEMV 6, ");
    cr_assert_eq(report_number("invalid"), 3);
}

Test(abi, other_cpu_libraries)
{
    int libraries = occurrences(
        shell("ls -d $SYSLIB/{openblas-{pthread,openmp,serial},blis-pthread}/libblas.so.3 %s "
              "2>/dev/null | tee libraries; true",
              netlib_blas()),
        "\n");
    cr_assert_geq(libraries, gpu_is_real() ? 2 : 5, "there are only these:\n%s",
                  shell("cat libraries"));
    shell("while read -r library; do BLASMUX_CPU_BLAS=$library BLASMUX_MODE=auto "
          "BLASMUX_MIN_SIZE=15 calls --count 100 --vary any 40 || exit; done <libraries");
    /* A CBLAS call that comes back as a Fortran one is counted once. */
    cr_assert_eq(report_number("gpu_calls") + report_number("cpu_calls"), 100 * libraries);
    cr_assert(report_number("gpu_calls") > 0 && report_number("small") > 0);
}

/* With no report, every small call but a name's first takes the fast path, and must be counted
 * once. */
static void gemms_are_counted_once(const char *library)
{
    use_settings("MODE=auto MIN_SIZE=12,dgemm=20 CPU_BLAS=%s", library);
    const char *routines[] = {"sgemm", "dgemm", "cgemm", "zgemm"};
    for (int i = 0; i < 4 * 3; i++) {
        int edge = i % 4 == 1 ? 20 : 12;
        struct spec spec = {routines[i % 4], edge, edge,
                            edge - 1,        2,    .interface = (enum interface)(i / 4)};
        for (int call = 0; call < 3; call++)
            cr_assert_null(spec_run(spec));
        spec.k = edge;
        expect_route(spec_run(spec), "gpu");
        cr_assert_eq(blasmux_counter("small"), 3 * (int64_t)(i + 1), "case %d", i);
        cr_assert_eq(blasmux_counter("gpu_calls"), i + 1, "case %d", i);
    }
}

Test(abi, small_gemms_are_counted_once_on_openblas)
{
    gemms_are_counted_once("libopenblas.so.0");
}

Test(abi, small_gemms_are_counted_once_on_netlib)
{
    gemms_are_counted_once(netlib_blas());
}

Test(abi, a_bad_cpu_library_gets_a_message_and_no_loop)
{
    use_settings("MODE=cpu");
    EXPECT_TEXT(shell("BLASMUX_CPU_BLAS=/no/such.so calls dgemm 9"),
                "BLASMUX_CPU_BLAS=\"/no/such.so\" cannot be used");
    EXPECT_TEXT(shell("BLASMUX_CPU_BLAS=libm.so.6 calls dgemm 9"), "it has no dgemm_");
    EXPECT_TEXT(shell("BLASMUX_CPU_BLAS=$LIB/blasmux/libblas.so.3 calls dgemm 9"),
                "it leads back to blasmux");
    EXPECT_TEXT(shell("BLASMUX_CPU_BLAS=$HELP/libloop.so calls dgemm 9"),
                "it leads back to blasmux");
}

Test(abi, a_declined_call_goes_to_the_programs_own_library)
{
    use_settings("MODE=cpu");
    cr_assert(dlopen(shell("printf %%s $HELP/libwheel.so"), RTLD_NOW | RTLD_LOCAL));
    struct problem problem;
    problem_make(&problem, (struct spec){"dgemm", 7, 5, 3, .prefix = "scipy_", .suffix = "64_"});
    problem_call(&problem);
    cr_assert_eq(*(double *)problem.operands[2].data, 7);
    problem_free(&problem);
}

Test(abi, small_calls_start_nothing)
{
    use_simulator("", "MODE=auto");
    shell("BLASMUX_REPORT= host quiet && host quiet");
    cr_assert(report_number("small") == LEVEL_3_ROUTINES && !server_is_running());
}
