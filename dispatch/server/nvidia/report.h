/* `blasmuxd --libraries`, which tells the doctor where cuBLAS and cuSOLVER were found. */
#pragma once

/* Loads the libraries as a server would, and writes library_facts to standard output. It needs no
 * GPU. Returns the exit status. */
int libraries_report(void);
