"""A MATLAB double is a real in a cost file even if it is whole, and an integer is an integer."""

from octave_session import octave, shared_octave  # noqa: F401

# ruff: noqa: F811


def test_a_whole_double_divides_as_a_real_and_serves_as_a_size(project, octave):
    code = "real cost(const real *x) { real a[N] = {x[0]}; return a[N - 2] * (1 / N); }"
    project.write("half.c", code)
    octave("""
        pool = starling_pool('constants', struct('N', 2), 'devices', 'cpu/1');
        assert(pool.evaluate('half.c', 1), 0.5);
        assert(pool.evaluate('half.c', 1, 'constants.N', int32(2)), 0);
    """)
