/* The call that main.c makes. first_solve links lapack.c for it, and first_solve_cuda
 * cusolver.c. */
#pragma once

/* Reads the lower triangle of `a`, overwrites `a` with the eigenvectors, and stores the eigenvalues
 * in ascending order. Both arrays are in host memory. Ends the process on failure. */
void eigenproblem_solve(int order, double *a, double *values);
