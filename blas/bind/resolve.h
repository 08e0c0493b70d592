/* Finds out whose call has come to a name, and which library that caller would have reached. */
#pragma once

#include "blas/bind/thunks.h"

/* Returns the binding for this call, which may not be complete, or NULL if none is left. That is
 * the entry's own if it serves every caller for good. Otherwise each object that imports the name
 * is pointed at a thunk for its own library, and so does not come here again. */
struct binding *binding_resolve(struct entry *entry, const void *return_address,
                                struct origin *origin);

/* The families in which an object has linked with us in the place of a library, as a mask. */
unsigned default_libraries_wanted(void);
