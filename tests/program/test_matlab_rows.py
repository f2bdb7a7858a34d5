"""`where`, `missing`, `time_unit` and lines as options in Octave."""

import pytest
from octave_session import octave, shared_octave  # noqa: F401

# ruff: noqa: F811

TOTAL = """function sum = total(varargin)
    pool = starling_pool(varargin{:}, 'devices', 'cpu/1');
    sum = pool.evaluate('sum.c', 0);
end
y = [1 2 4 8];
"""


@pytest.fixture(autouse=True)
def cost_file(project):
    project.write("sum.c", "real term(const real *x, const Row *row) { return x[0] + row->y; }")


def test_text_and_nan_select_rows(octave):
    octave(f"""{TOTAL}
        for state = {{{{'on', 'öff', '', 'on'}}, char('on', 'öff', '', 'on')}}
            rows = struct('y', y, 'state', state);
            assert(total('rows', rows, 'where', 'state == ''on'''), 9);
            assert(total('rows', rows, 'where', 'state == ''öff'''), 2);
        end
        assert(total('rows.y', [1 NaN 4], 'missing', 'skip', 'time_unit', 'd'), 5);
        pool = starling_pool('rows', rows, 'where', 'y > 1', 'devices', 'cpu/1');
        assert(pool.evaluate('sum.c', 0, 'where', 'y > 2'), 12);
        assert(pool.evaluate('sum.c', 0), 14);
        [~, cost] = search('sum.c', 1, 0, 0, quiet('MaxIter', 1), 'pool', pool, 'where', 'y < 4');
        assert(cost, 3);
    """)
    assert "is for a cost file" in octave.refusal("search(@sum, 1, 0, 1, [], 'where', 'y > 1')")


def test_options_reach_a_path_and_the_sources_that_they_suit(octave, project):
    project.write("log.csv", "x,z\n9,9\nt,y\n2024-01-01,1\n2024-01-03,2\nx,z\n")
    octave(f"""{TOTAL}
        lines = {{'first_line', 3, 'last_line', 5}};
        assert(total('rows', 'log.csv', lines{{:}}), 3);
        assert(total('rows', struct('file', 'log.csv', lines{{:}})), 3);
        assert(total('rows', struct('y', 'log.csv', 'w', [1 2]), lines{{:}}), 3);
        days = struct('file', 'log.csv', 'column', 't', 'time_unit', 'd');
        assert(total('rows.y', days, lines{{:}}, 'time_unit', 's'), 2);
        [~, cost] = search('sum.c', 1, 0, 0, quiet('MaxIter', 1), 'rows', 'log.csv', lines{{:}}, ...
                           'time_unit', 'h', 'where', 't > 47', 'devices', 'cpu/1');
        assert(cost, 2);
    """)
    assert "suits no source" in octave.refusal("total('rows.y', y, 'first_line', 2)")
