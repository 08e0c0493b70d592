/* Where the server finds cuBLAS and cuSOLVER, as the doctor tells it. See cuda_stubs.sh. */
#include "base/sizes.h"
#include "tests/support/fixture.h"

#define STUBS "source $ROOT/tests/support/cuda_stubs.sh; "
#define WHEELS "/lib/python3.12/site-packages/nvidia/cu99/lib"

static void stubs_open(void)
{
    fixture_open();
    use_settings("STREAMS=1");
    shell("set -e; " STUBS "stubs_make");
}

TestSuite(cuda_places, .init = stubs_open, .fini = fixture_close, .timeout = 300);

static const char *doctor_after(const char *commands)
{
    return shell(STUBS "{ %s; } && doctor", commands);
}

static void folders_expect(const char *text, const char *blas, const char *solver)
{
    char line[512];
    snprintf(line, sizeof line, "ok cublas %s/libcublas.so.99, version 99.", blas);
    EXPECT_TEXT(text, line);
    snprintf(line, sizeof line, "ok cusolver %s/libcusolver.so.98, version 99.2.7\n", solver);
    EXPECT_TEXT(text, line);
}

#define EVERY_VARIABLE                                                                \
    "export LD_LIBRARY_PATH+=:$PWD/loader CUDA_HOME=$PWD/cuda CUDA_PATH=$PWD/path "   \
    "VIRTUAL_ENV=$PWD/venv CONDA_PREFIX=$PWD/conda PYTHONPATH=$PWD/none:$PWD/target " \
    "PATH=$PWD/python/bin:$PATH"

/* Checks that the folders are searched in this order. Each gets the libraries. The doctor must then
 * name the first, whose libraries are removed before the next round. */
static void order_expect(const char *const *folders, int count)
{
    shell("mkdir -p python/bin base/bin; install /dev/null base/bin/python3.12; "
          "ln -s $PWD/base/bin/python3.12 python/bin/python3");
    for (int i = 0; i < count; i++)
        shell(STUBS "folder=%s; put \"${folder/OWN/\"$own\"}\"", folders[i]);
    for (int i = 0; i < count; i++) {
        folders_expect(doctor_after(EVERY_VARIABLE), folders[i], folders[i]);
        shell(STUBS "folder=%s; rm \"${folder/OWN/\"$own\"}\"/lib*", folders[i]);
    }
    EXPECT_TEXT(doctor_after(EVERY_VARIABLE), "problem cublas");
}

Test(cuda_places, a_build_with_a_toolkit_tries_each_place_in_order)
{
    static const char *const folders[] = {"loader",
                                          "built",
                                          "cuda/lib64",
                                          "path/lib64",
                                          "OWN" WHEELS,
                                          "OWN/lib",
                                          "venv" WHEELS,
                                          "conda/lib",
                                          "conda" WHEELS,
                                          "target/nvidia/cu99/lib",
                                          "python" WHEELS,
                                          "base" WHEELS,
                                          "home/.local" WHEELS};
    shell(STUBS "modules -Wl,-rpath,'$ORIGIN':$PWD/built");
    order_expect(folders, LENGTH(folders));
}

Test(cuda_places, a_wheel_prefers_the_wheels_beside_it)
{
    static const char *const folders[] = {("OWN" WHEELS), "OWN/nvidia/cu99/lib", "loader",
                                          "cuda/lib64"};
    shell(STUBS "modules -Wl,-rpath,'$ORIGIN'");
    order_expect(folders, LENGTH(folders));
}

Test(cuda_places, every_layout_is_known)
{
    static const char *const cases[][2] = {
        {"VIRTUAL_ENV=$PWD/a", "a/lib64/python3.9/site-packages/nvidia/cu99/lib"},
        {"PYTHONUSERBASE=$PWD/b", "b/local/lib/python3.11/dist-packages/nvidia/cu99/lib"},
        {"CONDA_PREFIX=$PWD/c/", "c/targets/x86_64-linux/lib"},
        {"CUDA_HOME=$PWD/d", "d/lib/x86_64-linux-gnu"},
        {"PYTHONPATH=relative", "relative/nvidia/cu99/lib"},
        {"PATH=$PWD/e/shims/:$PATH", "e/versions/3.12.1" WHEELS},
    };
    shell("install -D /dev/null e/shims/python3");
    for (int i = 0; i < LENGTH(cases); i++)
        folders_expect(shell(STUBS "put %s; %s doctor", cases[i][1], cases[i][0]), cases[i][1],
                       cases[i][1]);
}

Test(cuda_places, the_hpc_sdk_has_its_libraries_in_two_folders)
{
    shell(STUBS "put sdk/math_libs/9.9/lib64 all/libcu*; put sdk/cuda/9.9/lib64 all/libnv*; "
                "mkdir sdk/compilers; ln -s 9.9/lib64 sdk/cuda; ln -s 9.9/lib64 sdk/math_libs");
    static const char *const homes[] = {"sdk", "sdk/compilers", "sdk/cuda", "sdk/cuda/9.9"};
    for (int i = 0; i < LENGTH(homes); i++)
        EXPECT_TEXT(shell(STUBS "CUDA_HOME=$PWD/%s doctor", homes[i]), "ok cusolver sdk/");
}

/* The later CUDA has a cuSPARSE of the same soname, which here cannot be loaded. */
Test(cuda_places, wheels_with_a_folder_each_are_not_mixed_with_a_later_cuda)
{
    const char *text = doctor_after(
        "put nvidia/cublas/lib all/libcublas*; put nvidia/cusolver/lib all/libcusolver*; "
        "put nvidia/cusparse/lib all/libcusparse*; put nvidia/nvjitlink/lib all/libnv*; "
        "stub nvidia/cu100/lib/libcusparse.so.98 'extern int gone; int *use = &gone;'; "
        "export PYTHONPATH=$PWD");
    folders_expect(text, "nvidia/cublas/lib", "nvidia/cusolver/lib");
}

Test(cuda_places, a_faulty_place_does_not_hide_a_later_one)
{
    static const char *const faults[][2] = {
        {"rm libcusolver*", "it has no libcusolver.so.98"},
        {"rm libcublasLt*", "needs libcublasLt.so.99, which is missing"},
        {"rm libnvJitLink*", "needs libnvJitLink.so.99, which is missing"},
        {"truncate -s 5000 libcublas.so.99", "libcublas.so.99: damaged"},
        {"echo >libcusparse.so.98", "libcusparse.so.98: damaged"},
        {"cp ../../old/* .", "needs a newer cuBLAS, one with cublasNew"},
        {"stub ./libcublas.so.99 'extern int gone; int *use = &gone;'", "undefined symbol: gone"},
        {"stub ./libcublas.so.97 ''; stub ./libcusolver.so.98 '' libcublas.so.97",
         "is for libcublas.so.97, not libcublas.so.99"},
    };
    static const char *const variables[] = {"LD_LIBRARY_PATH+=:$PWD/bad/lib", "CUDA_HOME=$PWD/bad"};
    for (int i = 0; i < LENGTH(faults); i++) {
        shell(STUBS "rm -rf bad; put bad/lib; put good/lib; cd bad/lib; %s", faults[i][0]);
        for (int j = 0; j < LENGTH(variables); j++) {
            const char *text =
                shell(STUBS "export CONDA_PREFIX=$PWD/good %s; doctor", variables[j]);
            folders_expect(text, "good/lib", "good/lib");
            EXPECT_TEXT(text, faults[i][1]);
        }
    }
}

Test(cuda_places, the_loader_may_mix_folders_only_if_they_match)
{
    const char *loader = "export LD_LIBRARY_PATH+=:$PWD/first";
    shell(STUBS "put built; put first all/libcublas*; modules -Wl,-rpath,$PWD/built");
    folders_expect(doctor_after(loader), "first", "built");
    shell("cp old/* first");
    folders_expect(doctor_after(loader), "built", "built");
}

/* A command prefix that adds the folder `system` to ldconfig's cache, in a private mount namespace.
 * The command that follows must close the quote. */
#define CACHED                                              \
    "PATH=$PATH:/sbin ldconfig -X -C cache $PWD/system && " \
    "unshare --mount --map-root-user bash -c 'mount --bind cache /etc/ld.so.cache; " STUBS

Test(cuda_places, the_loaders_cache_is_a_place)
{
    const char *doctor = CACHED "LD_LIBRARY_PATH+=:$PWD/first CUDA_HOME=$PWD/good doctor'";
    shell(STUBS "put system; put good/lib");
    folders_expect(shell("%s", doctor), "system", "system");
    shell(STUBS "put first old/*");
    folders_expect(shell("%s", doctor), "good/lib", "good/lib");
    shell(STUBS
          "cp all/libcublas.so.99 first; stub system/libcublas.so.97 \"$(versioned cublas 0)\"; "
          "stub system/libcusolver.so.98 '' system/libcublas.so.97");
    EXPECT_TEXT(shell("%s", doctor), "libcusolver.so.98 is not for libcublas.so.99");
}

Test(cuda_places, with_no_whole_place_the_two_come_from_different_ones)
{
    const char *variables = "export CUDA_HOME=$PWD/one CONDA_PREFIX=$PWD/two";
    shell(STUBS "put one/lib all/libcublas*; put two/lib all/lib{cus,nv}*");
    folders_expect(doctor_after(variables), "one/lib", "two/lib");
    shell("cp old/* one/lib");
    const char *text = doctor_after(variables);
    EXPECT_TEXT(text, "ok cublas one/lib/libcublas.so.99, version 99.0.7\nproblem cusolver ");
    EXPECT_TEXT(text, "passed over two (CONDA_PREFIX): two/lib/libcusolver.so.98 needs a newer");
}

Test(cuda_places, cusolver_comes_from_the_place_of_cublas)
{
    folders_expect(doctor_after("put one/lib all/lib{cus,nv}*; put two/lib; "
                                "export CUDA_HOME=$PWD/one CONDA_PREFIX=$PWD/two"),
                   "two/lib", "two/lib");
}

Test(cuda_places, without_cublas_the_doctor_and_the_server_name_the_cause)
{
    const char *text = doctor_after("stub cuda/lib/libcublas.so.97 ''; " EVERY_VARIABLE
                                    " STUB_GPUS=1 BLASMUX_LOG=error,$PWD/log");
    EXPECT_TEXT(text, "problem cublas no usable libcublas.so.99 was found, so every call runs on "
                      "the CPU\n What to do: pip install 'blasmux[cu99]', or set CUDA_HOME");
    static const char *const places[] = {
        "in the loader's path",       "in loader (LD_LIBRARY_PATH)",
        "in cuda (CUDA_HOME)",        "in conda (CONDA_PREFIX)",
        "in pip's packages in OWN (", "in venv (VIRTUAL_ENV)",
        "in target (PYTHONPATH)",     "in home/.local (",
        "in /usr/local/cuda ("};
    for (int i = 0; i < LENGTH(places); i++)
        EXPECT_TEXT(text, places[i]);
    EXPECT_TEXT(text, "gemm right, but on the CPU: the server cannot use the GPU without cuBLAS");
    EXPECT_TEXT(shell("cat log"), "CUDA support cannot be loaded: libcublas.so.99 was not found");
}

Test(cuda_places, a_missing_cusolver_is_a_problem_unless_lapack_is_off)
{
    const char *text = doctor_after("put cuda/lib all/libcublas*; export CUDA_HOME=$PWD/cuda");
    EXPECT_TEXT(text, "ok cublas cuda/lib/libcublas.so.99, version 99.1.7\nproblem cusolver no "
                      "usable libcusolver.so.98 was found, so LAPACK calls run on the CPU");
    EXPECT_TEXT(text, "note cusolver looked in cuda (CUDA_HOME)");
    EXPECT_TEXT(doctor_after("export CUDA_HOME=$PWD/cuda BLASMUX_LAPACK=off"),
                "note cusolver no usable");
}

Test(cuda_places, the_doctor_tells_of_a_build_without_a_module)
{
    const char *text =
        doctor_after("put \"$own/lib\" all/libcublas*; rm \"$own\"/lib/blasmux/*cusolver.so");
    EXPECT_TEXT(text, "ok cublas OWN/lib/libcublas.so.99");
    EXPECT_TEXT(text, "problem cusolver this build has no support for cuSOLVER");
    EXPECT_TEXT(doctor_after("rm \"$own\"/lib/blasmux/*"),
                "problem cublas this build has no support for cuBLAS");
    cr_assert_null(strstr(shell(STUBS "BLASMUX_DEVICE=sim \"$own/bin/blasmux\" doctor"), "cublas"));
}

Test(cuda_places, a_library_that_crashes_is_named_and_the_survey_never_loads_it)
{
    shell(STUBS "put \"$own/lib\"; stub \"$own/lib/libcublas.so.99\" 'void _exit(int); void "
                "cublasNew(void) {} "
                "__attribute__((constructor)) void die(void) { _exit(1); }'");
    EXPECT_TEXT(doctor_after("true"), "problem cublas blasmuxd crashed or hung while it loaded");
    EXPECT_TEXT(shell(STUBS "STUB_GPUS=1 \"$own/bin/blasmux\" topo --json"), "GPU-");
}
