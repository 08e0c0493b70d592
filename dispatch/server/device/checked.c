/* Each multiplies probes by its input before the kernel, and by its result after. */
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
