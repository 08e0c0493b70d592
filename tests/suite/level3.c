/* Every level-3 routine gives the right answer on the device. */
#include <dlfcn.h>
#include <math.h>
#include <sys/mman.h>

#include "tests/support/fixture.h"

SUITE(level3);

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);

#define ALPHA (0.8 - 0.3 * (double complex)I)

/* Leaves NaN in the device memory and the staging that the next calls will get. */
static void device_fill_with_nans(void)
{
    enum { EDGE = 400 };
    static double nans[EDGE * EDGE];
    static double result[EDGE * EDGE];
    memset(nans, 0xff, sizeof nans);
    dgemm_("N", "T", &(int){EDGE}, &(int){EDGE}, &(int){EDGE - 1}, &(double){1}, nans, &(int){EDGE},
           nans + EDGE, &(int){EDGE}, &(double){0}, result, &(int){EDGE});
    cr_assert(isnan(result[0]));
    expect_route(NULL, "gpu");
}

Test(level3, every_flag_in_every_interface)
{
    for (int routine = 0; routine < LEVEL_3_ROUTINES; routine++) {
        const char *name = level_3_routines[routine];
        device_fill_with_nans();
        for (int flags = 0; flags < 3 * 2 * 2 * 3 * 3; flags++) {
            int last = flags / 36; /* trans_b or diag */
            if ((last > 0 && !strstr(name, "gemm") && name[1] != 't') ||
                (last > 1 && name[1] == 't'))
                continue;
            struct spec spec = {name,
                                13,
                                9,
                                11,
                                flags % 5 ? 0.5 + 0.25 * (double complex)I : 0,
                                ALPHA,
                                (enum interface)(flags % 3),
                                "LR"[flags / 3 % 2],
                                "UL"[flags / 6 % 2],
                                "NTC"[flags / 12 % 3],
                                "NTC"[last],
                                "NUN"[last],
                                .lower_case = flags % 2,
                                .padding = 3};
            expect_route(spec_run(spec), "gpu");
        }
    }
}

Test(level3, every_routine_is_tiled_to_fit_8_mib)
{
    use_settings("GPU_MEMORY=8M");
    unsigned seed = 1;
    for (int routine = 0; routine < LEVEL_3_ROUTINES - 4; routine++) {
        struct spec spec = spec_draw(level_3_routines[routine], 1, &seed);
        int edge = spec.routine[0] == 's' ? 1201 : spec.routine[0] == 'z' ? 601 : 851;
        spec.m = edge;
        spec.n = edge + 36;
        spec.k = edge - 50;
        expect_route(spec_run(spec), "gpu");
    }
    cr_assert_leq(server_number("device_bytes"), 8 << 20);
}

static void random_calls_run(unsigned seed, int count, int largest)
{
    for (int i = 0; i < count; i++)
        expect_route(spec_run(spec_draw(level_3_routines[random_below(&seed, LEVEL_3_ROUTINES)],
                                        largest, &seed)),
                     "gpu");
}

Test(level3, random_calls_with_plenty_of_memory)
{
    random_calls_run(2, 200, 150);
    random_calls_run(3, 20, 900);
}

Test(level3, random_calls_with_random_limits)
{
    unsigned seed = 4;
    use_settings("THREADS=3");
    for (int round = 0; round < 4; round++) {
        shell("BLASMUX_GPU_MEMORY=%uK BLASMUX_PINNED_MEMORY=%uM calls --seed %u --count 40 --vary "
              "any 500 && blasmux stop",
              1024 + random_below(&seed, 3000), 4 + random_below(&seed, 2) * 1000,
              random_below(&seed, 1000));
    }
    cr_assert_eq(report_number("gpu_calls"), 160);
    cr_assert_eq(report_number("cpu_calls"), 0);
}

Test(level3, skinny_shapes)
{
    static const int shapes[][3] = {{128, 256, 4660}, {4660, 128, 256}, {40000, 30, 20},
                                    {20, 40000, 30},  {3, 2, 400000},   {1500, 1500, 1}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        expect_route(spec_run((struct spec){"zgemm", shapes[i][0], shapes[i][1], shapes[i][2], 1,
                                            .trans_a = 'C'}),
                     "gpu");
    expect_route(spec_run((struct spec){"dtrsm", 40000, 40, .side = 'R'}), "gpu");
    expect_route(spec_run((struct spec){"dtrmm", 40, 40000}), "gpu");
    expect_route(spec_run((struct spec){"strsm", 2500, 70, .uplo = 'U'}), "gpu");
    expect_route(spec_run((struct spec){"strmm", 70, 2500, .side = 'R', .trans_a = 'T'}), "gpu");
    expect_route(spec_run((struct spec){"dsyrk", 0, 60, 50000, .trans_a = 'T'}), "gpu");
}

/* Calls of several tiles and slices, while ten other threads keep the server busy. */
Test(level3, tiled_calls_in_a_crowd)
{
    use_settings("STREAMS=4");
    pid_t crowd = spawn("calls --forever --threads 10 dgemm 16 >/dev/null");
    EVENTUALLY(server_number("channels") >= 10);
    expect_route(spec_run((struct spec){"dgemm", 2300, 530, 1100, 1, .padding = 1}), "gpu");
    expect_route(spec_run((struct spec){"sgemm", 1100, 530, 4200, .trans_a = 'T'}), "gpu");
    expect_route(spec_run((struct spec){"dsymm", 1300, 530}), "gpu");
    expect_route(spec_run((struct spec){"dsyr2k", 0, 600, 2100}), "gpu");
    spawned_kill(crowd);
}

/* An n between 3072 and 12288 is cut into narrower tiles: see NARROW_PANEL in plan/product.c. */
Test(level3, narrow_panels_of_a_lone_call)
{
    use_settings("STREAMS=4");
    expect_route(spec_run((struct spec){"dgemm", 600, 3201, 90, 1, .padding = 1}), "gpu");
    expect_route(spec_run((struct spec){"ssymm", 70, 3201, .side = 'R'}), "gpu");
    expect_route(spec_run((struct spec){"dsyrk", 0, 3201, 40}), "gpu");
}

/* Each panel has several runs, which must keep their order while the panels overlap. */
Test(level3, triangles_of_several_tiles_on_several_panels)
{
    expect_route(spec_run((struct spec){"strsm", 2200, 1100}), "gpu");
    expect_route(spec_run((struct spec){"strmm", 1100, 2200, .side = 'R', .uplo = 'U'}), "gpu");
}

/* The GPU computes trmm from a copy of B in its workspace. These are express calls, whose B is too
 * large for the workspace and is copied in two parts. */
Test(level3, trmm_beyond_its_workspace)
{
    expect_route(spec_run((struct spec){"dtrmm", 301, 1100, .padding = 1}), "gpu");
    expect_route(spec_run((struct spec){"ztrmm", 1001, 151, .side = 'R', .trans_a = 'C'}), "gpu");
}

/* A result of up to 128 KiB leaves most of the smallest staging to the uploads. */
Test(level3, small_results_in_the_smallest_staging)
{
    use_settings("PINNED_MEMORY=4M");
    for (int more = 0; more < 2; more++) {
        expect_route(spec_run((struct spec){"dgemm", 128, 128 + more, 9000, 1}), "gpu");
        expect_route(spec_run((struct spec){"zherk", 0, 89 + more * 2, 9000}), "gpu");
        expect_route(spec_run((struct spec){"dtrsm", 1600, 10 + more}), "gpu");
        expect_route(spec_run((struct spec){"dtrmm", 10 + more, 1600, .side = 'R'}), "gpu");
    }
}

/* Expects a call to upload `in` and download `out` times the bytes of a 1200 by 1200 matrix. */
static void traffic_expect(struct spec spec, double in, double out)
{
    const double matrix = 1200.0 * 1200 * 8;
    double uploaded = server_number("upload_bytes");
    double downloaded = server_number("download_bytes");
    spec.m = spec.n = spec.k = 1200;
    spec.beta = 1;
    expect_route(spec_run(spec), "gpu");
    cr_expect_float_eq((server_number("upload_bytes") - uploaded) / matrix, in, 0.11,
                       "%s sends too much", spec.routine);
    cr_expect_float_eq((server_number("download_bytes") - downloaded) / matrix, out, 0.11,
                       "%s fetches too much", spec.routine);
}

Test(level3, each_stored_element_crosses_once)
{
    use_settings("STREAMS=2");
    expect_route(spec_run((struct spec){"dgemm", 9, 9, 9}), "gpu");
    traffic_expect((struct spec){"dgemm"}, 2, 1);
    traffic_expect((struct spec){"dgemm", .shared = true}, 1, 1);
    traffic_expect((struct spec){"dgemm", .shared = true, .trans_b = 'T'}, 1, 1);
    traffic_expect((struct spec){"dgemmt"}, 2, 0.5);
    traffic_expect((struct spec){"dsymm"}, 1.5, 1);
    traffic_expect((struct spec){"dsyrk"}, 1, 0.5);
    traffic_expect((struct spec){"dsyr2k"}, 2, 0.5);
    traffic_expect((struct spec){"dsyr2k", .shared = true}, 1, 0.5);
    traffic_expect((struct spec){"dtrsm"}, 1.5, 1);
}

Test(level3, leading_dimensions_whose_products_pass_2_to_the_31)
{
    enum { EDGE = 6, LD = 600000000 };
    size_t bytes = (size_t)LD * EDGE * sizeof(double);
    double *array = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    cr_assert_neq(array, MAP_FAILED);
    for (size_t col = 0; col < EDGE; col++)
        for (size_t row = 0; row < (size_t)3 * EDGE; row++)
            array[row + col * LD] = row < EDGE ? row == col : (double)(row + col);
    const int n = EDGE;
    dgemm_("N", "N", &n, &n, &n, &(double){2}, array, &(int){LD}, array + n, &(int){LD},
           &(double){1}, array + n + n, &(int){LD});
    expect_route(NULL, "gpu");
    for (size_t col = 0; col < EDGE; col++)
        for (size_t row = (size_t)2 * EDGE; row < (size_t)3 * EDGE; row++)
            cr_assert_eq(array[row + col * LD], (double)(2 * (row - EDGE + col) + row + col));
}

/* The trailing update of an LU factorisation. With C moved up by `shift` rows, it overlaps B. */
static void update_run(int shift, const char *route)
{
    enum { N = 90, NB = 30 };
    static double ours[N * N];
    static double theirs[N * N];
    for (int i = 0; i < N * N; i++)
        ours[i] = theirs[i] = i * 7 % 5 - 2;
    void (*reference)(void) = reference_find("dgemm_");
    for (int turn = 0; turn < 2; turn++) {
        double *a = turn ? ours : theirs;
        (turn ? dgemm_ : (__typeof__(&dgemm_))reference)(
            "N", "N", &(int){N - NB}, &(int){N - NB}, &(int){NB}, &(double){-1}, a + NB, &(int){N},
            a + (size_t)NB * N, &(int){N}, &(double){1}, a + NB - shift + (size_t)NB * N,
            &(int){N});
    }
    expect_route(NULL, route);
    cr_assert_arr_eq(ours, theirs, sizeof ours);
}

Test(level3, interleaved_blocks_are_offloaded_and_true_overlap_is_not)
{
    update_run(0, "gpu");
    update_run(1, "overlap");
}

Test(level3, trivial_calls_stay_on_the_cpu)
{
    expect_route(spec_run((struct spec){"dgemm", 5, 6, 0, 2}), "trivial");
    expect_route(spec_run((struct spec){"zgemmt", 0, 6, 0, 2}), "trivial");
    expect_route(spec_run((struct spec){"dtrsm", 0, 6}), "trivial");
    double a = 5;
    double c = 3;
    const int one = 1;
    dgemm_("N", "N", &one, &one, &one, &(double){0}, &a, &one, &a, &one, &(double){2}, &c, &one);
    expect_route(NULL, "trivial");
    cr_assert_eq(c, 6);
}

Test(level3, gemmt_works_where_the_cpu_library_lacks_it)
{
    use_settings("MODE=cpu");
    unsigned seed = 5;
    for (int i = 0; i < 80; i++) {
        const char *fault =
            spec_run(spec_draw(level_3_routines[LEVEL_3_ROUTINES - 1 - i % 8], 70, &seed));
        cr_assert_null(fault, "%s", fault);
    }
    cr_assert_eq(blasmux_counter("disabled"), 80);
}

Test(level3, wide_and_wheel_names)
{
    static const char *const families[][2] = {{"", "64_"}, {"scipy_", ""}, {"scipy_", "64_"}};
    unsigned seed = 6;
    for (int i = 0; i < 3 * LEVEL_3_ROUTINES * 2; i++) {
        struct spec spec = spec_draw(level_3_routines[i / 6], 30, &seed);
        spec.prefix = families[i % 3][0];
        spec.suffix = families[i % 3][1];
        spec.interface = i % 2 ? BY_FORTRAN : BY_ROW_MAJOR;
        blasmux_set_mode(BLASMUX_MODE_GPU);
        expect_route(spec_run(spec), "gpu");
        blasmux_set_mode(BLASMUX_MODE_CPU);
        cr_assert_null(spec_run(spec), "%s, declined", spec.routine);
    }
    cr_assert_eq(blasmux_counter("cpu_calls"), blasmux_counter("gpu_calls"));
}

Test(level3, tf32_only_for_the_client_that_asks)
{
    use_settings("STREAMS=1");
    setenv("NVIDIA_TF32_OVERRIDE", "1", true);
    /* Only a real GPU has the lower precision, which the check then notices. */
    shell_expecting(gpu_is_real(), "BLASMUX_TF32=on calls sgemm 256");
    EXPECT_TEXT(shell("blasmux report --json reports; rm -r reports"), "\"tf32\": true");
    shell("BLASMUX_TF32=on calls dgemm 256 && rm -r reports && calls sgemm 256");
    EXPECT_TEXT(shell("blasmux report --json reports"), "\"tf32\": false");
    cr_assert_eq(report_number("gpu_calls"), 1);
}

/* At order 512 an express call's workspace holds 256 rows, so the last of 257 would go to cuBLAS
 * alone. libstrict_trmm.so watches for that, but only the real GPU has a cuBLAS to watch. */
Test(level3, cublas_never_gets_one_row_for_a_triangle_on_the_right)
{
    use_settings("AUTOSTART=off");
    pid_t server =
        spawn("%s blasmuxd 2>log", gpu_is_real() ? "LD_PRELOAD=$HELP/libstrict_trmm.so" : "");
    EVENTUALLY(server_number("pid") == server);
    for (int i = 0; i < 6; i++)
        expect_route(spec_run((struct spec){"ztrmm", i % 2 ? 257 : 1, 512, .side = 'R',
                                            .trans_a = "NTC"[i / 2], .padding = 1}),
                     "gpu");
    spawned_kill(server);
    cr_assert_geq(occurrences(shell("cat log"), "with 2 rows"), gpu_is_real() ? 3 : 0);
}

Test(level3, what_lies_in_a_triangles_other_half_does_not_overlap_it)
{
    enum { N = 20 };
    static double ours[(N + 1) * N];
    static double theirs[(N + 1) * N];
    typedef void routine(const char *, const char *, const char *, const char *, const int *,
                         const int *, const double *, const double *, const int *, double *,
                         const int *);
    for (int i = 0; i < (N + 1) * N; i++)
        ours[i] = theirs[i] = i * 7 % 5 - 2;
    /* A is a lower triangle, and B two rows above it. */
    for (int turn = 0; turn < 2; turn++) {
        double *a = turn ? ours : theirs;
        routine *dtrmm = (routine *)reference_find("dtrmm_");
        if (turn)
            *(void **)&dtrmm = dlsym(RTLD_DEFAULT, "dtrmm_");
        dtrmm("R", "L", "N", "N", &(int){2}, &(int){N - 2}, &(double){1}, a, &(int){N + 1},
              a + (size_t)2 * (N + 1), &(int){N + 1});
    }
    expect_route(NULL, "gpu");
    cr_assert_arr_eq(ours, theirs, sizeof ours);
}
