/* Each function multiplies the random vectors W by the kernel's input before it runs, and by its
 * result afterwards. A solve from the left compares X^H op(A)^H W with B^H W, and one from the
 * right X op(A) W with B W. A product C = op(A) B compares C^H W with B^H op(A)^H W. */
#include "server/device/checked.h"

void triangle_solve_checked(struct sequence *sequence, char side, char trans,
                            struct triangle triangle, struct view b)
{
    int64_t used_bytes = sequence->used_bytes;
    char trans_a = (char)(side == 'L' ? check_trans_of_matrix(trans) : trans);
    char trans_b = (char)(side == 'L' ? check_trans_of_solution(trans) : 'N');
    struct probe start = probe_start(sequence, b.type, triangle.view.rows);
    struct probe expected = probe_general(sequence, trans_b, b, start);
    triangle_solve(sequence, side, trans, triangle, b);
    struct probe found =
        probe_general(sequence, trans_b, b, probe_triangle(sequence, trans_a, triangle, start));
    probe_require_equal(sequence, "a triangular solve", found, expected,
                        rounding_bound(triangle.view));
    sequence->used_bytes = used_bytes;
}

void triangle_multiply_checked(struct sequence *sequence, char trans, struct triangle triangle,
                               struct view b)
{
    int64_t used_bytes = sequence->used_bytes;
    char trans_b = check_trans_of_solution(trans);
    struct probe start = probe_start(sequence, b.type, triangle.view.rows);
    struct probe expected =
        probe_general(sequence, trans_b, b,
                      probe_triangle(sequence, check_trans_of_matrix(trans), triangle, start));
    triangle_multiply(sequence, 'L', trans, triangle, b);
    probe_require_equal(sequence, "a triangular product",
                        probe_general(sequence, trans_b, b, start), expected,
                        rounding_bound(triangle.view));
    sequence->used_bytes = used_bytes;
}
