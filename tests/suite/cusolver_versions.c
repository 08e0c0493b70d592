/* The real solver module, with a cuSOLVER that lacks some routines. */
#include <dlfcn.h>
#include <errno.h>

#include "server/device/modules.h"
#include "tests/support/fixture.h"

#define MODULE "$LIB/blasmux/" CUSOLVER_MODULE
#define SONAME "$(grep -aom1 'libcusolver\\.so\\.[0-9]*' " MODULE " | sed -n 1p)"

static void module_require(void)
{
    fixture_open();
    use_settings("DEVICE=auto");
    if (!*shell("ls " MODULE " 2>/dev/null; true"))
        cr_skip_test("it takes a build with cuSOLVER");
}

TestSuite(cusolver_versions, .init = module_require, .fini = fixture_close, .timeout = 300);

/* Builds a stub cuSOLVER with all that the module imports except three routines, under the real
 * library's symbol version. Each function returns 1, so nothing reaches a GPU. */
static void stub_make(void)
{
    shell("soname=" SONAME "; echo \"$soname { global: *; };\" >versions; "
          "{ nm -Du " MODULE
          " | grep -o 'cusolverDn[A-Za-z_]*' | grep -vE 'Xgeev$|Zgetrs|Determ' | "
          "sed 's/.*/int &(void) { return 1; }/'; "
          "echo 'int cusolverGetProperty(int i, int *v) { *v = i; return 0; }'; } | "
          "cc -shared -fPIC -x c - -Wl,-soname,$soname,--version-script,versions -o $soname");
}

Test(cusolver_versions, a_missing_routine_refuses_only_the_kernels_that_need_it)
{
    stub_make();
    cr_assert(dlopen(shell("printf %%s $PWD/libcusolver.so.*"), RTLD_NOW), "%s", dlerror());
    void *module = dlopen(shell("printf %%s " MODULE), RTLD_NOW);
    cr_assert(module, "%s", dlerror());
    const struct solver_module *solver = dlsym(module, "device_cusolver");
    static const struct {
        enum op op;
        enum type type;
        const char *trouble;
    } cases[] = {
        {OP_GEEV, F32, "lacks cusolverDnXgeev"},
        {OP_GETRS, C64, "lacks cusolverDnZgetrs"},
        {OP_GETRS, F64, "could not start"},
        {OP_HEEVD, C64, "could not start"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int error =
            solver->solve(NULL, &(struct call){cases[i].op, cases[i].type}, &(struct workspace){0});
        EXPECT_TEXT(solver->trouble(), cases[i].trouble);
        cr_assert_eq(error == -ENOSYS, strstr(cases[i].trouble, "lacks") != NULL);
    }
}

Test(cusolver_versions, the_doctor_names_the_missing_routines)
{
    stub_make();
    const char *text = shell_expecting(
        1, "CUDA_VISIBLE_DEVICES= LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH blasmux doctor --json");
    EXPECT_TEXT(text, "version 0.1.2");
    EXPECT_TEXT(text, "lacks cusolverDnSetDeterministicMode, cusolverDnZgetrs, cusolverDnXgeev;");
}

/* A routine without a row in CUSOLVER_ROUTINES is not weak, so the module would not load with a
 * library that lacks it. */
Test(cusolver_versions, only_what_makes_a_handle_is_required)
{
    cr_assert_str_eq(shell("nm -Du " MODULE " | grep -o ' U cusolver[A-Za-z_]*' | sort | xargs"),
                     "U cusolverDnCreate U cusolverDnCreateParams U cusolverDnSetStream\n");
}

/* The library is a copy of the real one, in which two names are misspelt. */
Test(cusolver_versions, the_other_routines_stay_on_the_real_gpu)
{
    if (!gpu_is_real())
        cr_skip_test("it takes a GPU");
    shell("real=$(ldd " MODULE " | sed -n 's/.*libcusolver.* => \\(.*\\) (.*/\\1/p'); "
          "ln -s \"${real%%/*}\"/lib{cusparse,nvJitLink}.so.* . && "
          "LC_ALL=C sed 's/DnXgeev/DnXgeeW/g; s/DnSetDeterministic/DnSetDeterministiK/g' \"$real\" "
          ">" SONAME);
    const char *routes = shell("export LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH; "
                               "for routine in dgesv dgeev dsyevd zgeev dgesdd dgemm; do "
                               "calls $routine 200; done");
    cr_assert_str_eq(routes, "gpu\nunsupported\ngpu\nunsupported\ngpu\ngpu\n");
}
