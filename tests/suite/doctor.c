/* What the doctor says of a program's imports. The libraries here define only names. */
#include "base/sizes.h"
#include "tests/support/fixture.h"

SUITE(doctor);

/* Makes libNAME.so, which defines some symbols and refers to others. */
static void library_make(const char *name, const char *defined, const char *used, const char *links)
{
    shell("{ for s in %s; do echo \"void $s(void) {}\"; done; "
          "for s in %s; do echo \"void $s(void); void use_%s_$s(void) { $s(); }\"; done; } | "
          "cc -w -shared -fPIC -x c - -L. -Wl,--no-as-needed,-rpath,$PWD %s -o lib%s.so",
          defined, used, name, links, name);
}

#define IMPORTED                                                                             \
    "cblas_zherk scipy_dsyevr_64_ pdsyevd_ dsytrf_ pdgeqrf_ ddot_ LAPACKE_dgesv_work DGESV " \
    "dgemmtr_ posix_spawn"

Test(doctor, it_lists_the_heavy_routines_that_a_program_imports)
{
    library_make("provider", "dgemm_ dgeqp3_ " IMPORTED, "strsm_", "");
    library_make("inner", "", IMPORTED, "-lprovider");
    shell("echo 'void dgemm_(void), dgeqp3_(void); int main(void) { dgemm_(); dgeqp3_(); }' | cc "
          "-x c - -L. "
          "-Wl,--no-as-needed,--allow-shlib-undefined,-rpath,$PWD -linner -lprovider -o program");
    const char *text = shell("blasmux doctor ./program | tr -s ' '");
    EXPECT_TEXT(text, "ok taken dgemm dgemmtr dsyevr pdsyevd zherk\n");
    EXPECT_TEXT(text, "note not_taken DGESV dgeqp3 dsytrf pdgeqrf\n");
    EXPECT_TEXT(text, "note lapacke dgesv\n");
    EXPECT_TEXT(shell("blasmux doctor --json ./libinner.so"),
                "\"detail\": \"dgemmtr dsyevr pdsyevd zherk\"");
}

/* What ELPA itself imports says nothing of the program. */
Test(doctor, a_shared_elpa_and_cosma_are_taken)
{
    library_make("elpa", "elpa_init", "dsytrd_", "");
    library_make("fortran", "", "__elpa_MOD_elpa_allocate cosma_pzgemm_ elpa_mp_elpa_allocate_",
                 "-lelpa");
    library_make("c_api", "", "elpa_eigenvectors_a_h_a_d cosma_pdgemm", "");
    const char *text = shell("blasmux doctor ./libfortran.so | tr -s ' '");
    EXPECT_TEXT(text, "ok taken cosma_pzgemm elpa\n");
    EXPECT_TEXT(text, "note not_taken elpa_mp_elpa_allocate\n");
    EXPECT_TEXT(shell("blasmux doctor ./libc_api.so | tr -s ' '"), "ok taken cosma_pdgemm elpa\n");
}

/* The fake copy has only the error message and the inner function. Of the three libraries that
 * `loading` needs, libopen.so calls its copy through the dynamic linker, and one has the name of
 * the shared build. So only libclosed.so is reported. */
Test(doctor, it_finds_a_static_elpa_or_scalapack)
{
    static const char *const kinds[][4] = {
        {"elpa", "ELPA", "__elpa_impl_MOD_elpa_impl_allocate",
         "elpa_allocate(): you must call elpa_init() once before creating instances of ELPA"},
        {"scalapack", "ScaLAPACK", "PB_Cchkmat", "PBLAS ERROR '%s'"}};
    for (int i = 0; i < LENGTH(kinds); i++) {
        const char *kind = kinds[i][0];
        shell("rm -f *.so; echo \"int MPI_Init(void); const char *%s(void) { return \\\"%s\\\"; } "
              "int solve(void) { return *%s() + MPI_Init(); }\" | cc -c -fPIC -x c - -o copy.o && "
              "echo 'int main(void) {} int MPI_Init(void) {}' | cc -c -x c - -o main.o && "
              "cc -shared copy.o -o libopen.so && cc -s -shared copy.o -Wl,-Bsymbolic-functions -o "
              "libclosed.so && "
              "cp libclosed.so lib%s.so && cc -s main.o copy.o -o stripped && cc -rdynamic main.o "
              "copy.o -o exporting && "
              "cc main.o -L. -Wl,--no-as-needed,-rpath,$PWD -lopen -lclosed -l%s -o loading",
              kinds[i][2], kinds[i][3], kinds[i][2], kind, kind);
        static const char *const cases[][2] = {
            {"stripped", "stripped"}, {"exporting", "exporting"}, {"loading", "libclosed.so"}};
        for (int j = 0; j < LENGTH(cases); j++) {
            char line[100];
            snprintf(line, sizeof line, "/%s has %s linked into it statically", cases[j][1],
                     kinds[i][1]);
            const char *text = shell("blasmux doctor ./%s", cases[j][0]);
            cr_expect(strstr(text, line) && occurrences(text, "statically") == 1, "%s", text);
        }
    }
}

Test(doctor, it_finds_a_shared_elpa_that_binds_its_own_solvers)
{
    shell("s=__elpa_impl_MOD_elpa_eigenvectors_a_h_a_d; "
          "echo \"int MPI_Init(void); void $s(void) { MPI_Init(); } void (*vtable)(void) = $s;\" | "
          "cc -c -fPIC -x c - -o solver.o && cc -shared solver.o -o libelpa.so && "
          "cc -shared solver.o -Wl,-Bsymbolic-functions -o libelpa_openmp.so");
    cr_expect_null(strstr(shell("blasmux doctor ./libelpa.so"), "cannot be pooled"));
    EXPECT_TEXT(shell("blasmux doctor ./libelpa_openmp.so"),
                "does not let its solvers be replaced");
}

Test(doctor, a_damaged_file_does_no_harm)
{
    library_make("whole", "", "dgemm_", "");
    shell("size=$(stat -c %%s libwhole.so); for cut in 0 10 70 $((size - 900)) $((size - 1)); do "
          "head -c $cut libwhole.so >cut; { head -c $cut libwhole.so; head -c 999 /dev/zero | tr "
          "'\\0' '\\377'; } >filled; "
          "for file in cut filled; do { blasmux doctor --json ./$file || [ $? = 1 ]; } | python3 "
          "-m json.tool >/dev/null || exit; done; done");
    EXPECT_TEXT(shell("blasmux doctor --json ./libwhole.so"), "\"detail\": \"dgemm\"");
}

Test(doctor, an_rpath_hides_the_stand_in)
{
    library_make("own", "dgemm_", "", "-Wl,-soname,libblas.so.3");
    shell("mkdir bin lib && mv libown.so lib/libblas.so.3 && for tags in disable enable; do "
          "echo 'void dgemm_(void); int main(void) { dgemm_(); }' | cc -x c - -x none "
          "lib/libblas.so.3 "
          "-Wl,--$tags-new-dtags,-rpath,'/nowhere:$ORIGIN/../lib' -o bin/$tags || exit; done; ln "
          "-s bin/disable link");
    EXPECT_TEXT(shell("LD_LIBRARY_PATH=$LIB/blasmux ldd bin/disable"), "bin/../lib/libblas.so.3");
    EXPECT_TEXT(shell("blasmux doctor ./link"), "ignores the stand-in");
    EXPECT_TEXT(shell("LD_LIBRARY_PATH=$LIB/blasmux ldd bin/enable"), "blasmux/libblas.so.3");
    cr_assert_null(strstr(shell("blasmux doctor bin/enable"), "ignores the stand-in"));
    /* The loader takes the first libblas.so.3 of the RPATH, which here is the stand-in. */
    shell("echo 'void dgemm_(void); int main(void) { dgemm_(); }' | cc -x c - -x none "
          "lib/libblas.so.3 "
          "-Wl,--disable-new-dtags,-rpath,$LIB/blasmux:$PWD/lib -o bin/first");
    EXPECT_TEXT(shell("ldd bin/first"), "blasmux/libblas.so.3");
    cr_assert_null(strstr(shell("blasmux doctor bin/first"), "ignores the stand-in"));
}
