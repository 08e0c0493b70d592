/* Has the name of CUDA's runtime, and so makes a program look like one that uses CUDA. */
__attribute__((visibility("default"))) extern const int pretends_to_be_cuda;
const int pretends_to_be_cuda = 1;
