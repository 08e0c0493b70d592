/* The heavy routines of LAPACK that are timed, and never offloaded. */
#include "blas/untaken/untaken.h"

#define SYTRF(...) UNTAKEN(UNTAKEN_SYTRF, FORTRAN, __VA_ARGS__)
SYTRF(F32, ssytrf_, ssytrf_64_, scipy_ssytrf_, scipy_ssytrf_64_)
SYTRF(F64, dsytrf_, dsytrf_64_, scipy_dsytrf_, scipy_dsytrf_64_)
SYTRF(C32, csytrf_, csytrf_64_, scipy_csytrf_, scipy_csytrf_64_)
SYTRF(C64, zsytrf_, zsytrf_64_, scipy_zsytrf_, scipy_zsytrf_64_)

#define HETRF(...) UNTAKEN(UNTAKEN_HETRF, FORTRAN, __VA_ARGS__)
HETRF(C32, chetrf_, chetrf_64_, scipy_chetrf_, scipy_chetrf_64_)
HETRF(C64, zhetrf_, zhetrf_64_, scipy_zhetrf_, scipy_zhetrf_64_)

#define SYTRI(...) UNTAKEN(UNTAKEN_SYTRI, FORTRAN, __VA_ARGS__)
SYTRI(F32, ssytri_, ssytri_64_, scipy_ssytri_, scipy_ssytri_64_)
SYTRI(F64, dsytri_, dsytri_64_, scipy_dsytri_, scipy_dsytri_64_)
SYTRI(C32, csytri_, csytri_64_, scipy_csytri_, scipy_csytri_64_)
SYTRI(C64, zsytri_, zsytri_64_, scipy_zsytri_, scipy_zsytri_64_)

#define HETRI(...) UNTAKEN(UNTAKEN_HETRI, FORTRAN, __VA_ARGS__)
HETRI(C32, chetri_, chetri_64_, scipy_chetri_, scipy_chetri_64_)
HETRI(C64, zhetri_, zhetri_64_, scipy_zhetri_, scipy_zhetri_64_)

#define GEQP3(...) UNTAKEN(UNTAKEN_GEQP3, FORTRAN, __VA_ARGS__)
GEQP3(F32, sgeqp3_, sgeqp3_64_, scipy_sgeqp3_, scipy_sgeqp3_64_)
GEQP3(F64, dgeqp3_, dgeqp3_64_, scipy_dgeqp3_, scipy_dgeqp3_64_)
GEQP3(C32, cgeqp3_, cgeqp3_64_, scipy_cgeqp3_, scipy_cgeqp3_64_)
GEQP3(C64, zgeqp3_, zgeqp3_64_, scipy_zgeqp3_, scipy_zgeqp3_64_)

#define GELSY(...) UNTAKEN(UNTAKEN_GELSY, FORTRAN, __VA_ARGS__)
GELSY(F32, sgelsy_, sgelsy_64_, scipy_sgelsy_, scipy_sgelsy_64_)
GELSY(F64, dgelsy_, dgelsy_64_, scipy_dgelsy_, scipy_dgelsy_64_)
GELSY(C32, cgelsy_, cgelsy_64_, scipy_cgelsy_, scipy_cgelsy_64_)
GELSY(C64, zgelsy_, zgelsy_64_, scipy_zgelsy_, scipy_zgelsy_64_)

#define GEES(...) UNTAKEN(UNTAKEN_GEES, FORTRAN, __VA_ARGS__)
GEES(F32, sgees_, sgees_64_, scipy_sgees_, scipy_sgees_64_)
GEES(F64, dgees_, dgees_64_, scipy_dgees_, scipy_dgees_64_)
GEES(C32, cgees_, cgees_64_, scipy_cgees_, scipy_cgees_64_)
GEES(C64, zgees_, zgees_64_, scipy_zgees_, scipy_zgees_64_)

#define GGES(...) UNTAKEN(UNTAKEN_GGES, FORTRAN, __VA_ARGS__)
GGES(F32, sgges_, sgges_64_, scipy_sgges_, scipy_sgges_64_)
GGES(F64, dgges_, dgges_64_, scipy_dgges_, scipy_dgges_64_)
GGES(C32, cgges_, cgges_64_, scipy_cgges_, scipy_cgges_64_)
GGES(C64, zgges_, zgges_64_, scipy_zgges_, scipy_zgges_64_)

#define TRSYL(...) UNTAKEN(UNTAKEN_TRSYL, FORTRAN, __VA_ARGS__)
TRSYL(F32, strsyl_, strsyl_64_, scipy_strsyl_, scipy_strsyl_64_)
TRSYL(F64, dtrsyl_, dtrsyl_64_, scipy_dtrsyl_, scipy_dtrsyl_64_)
TRSYL(C32, ctrsyl_, ctrsyl_64_, scipy_ctrsyl_, scipy_ctrsyl_64_)
TRSYL(C64, ztrsyl_, ztrsyl_64_, scipy_ztrsyl_, scipy_ztrsyl_64_)
