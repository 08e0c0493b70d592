/* At a call to a name whose binding is not complete, finds the calling object and its CPU
 * library. */
#pragma once

#include "blas/bind/thunks.h"

/* Returns the binding for this call, which may not be complete, and sets `origin` to the caller's
 * routine. If one library serves every caller for good, the binding is the entry's own. Otherwise
 * each object that imports the name is pointed at a thunk for its own library, and so does not come
 * here again. The binding is then the caller's thunk's, or NULL if the thunks are used up. */
struct binding *binding_resolve(struct entry *entry, const void *return_address,
                                struct origin *origin);

/* A mask with bit `abi` set if the family's default library must be opened, because some object was
 * linked with blasmux in place of a BLAS. */
unsigned default_libraries_wanted(void);
