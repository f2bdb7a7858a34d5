classdef starling_pool < handle
%STARLING_POOL Devices, and the arrays that stay on them between searches.
%   POOL = STARLING_POOL(KEY, VALUE, ...) takes the job keys rows, tables, constants, precision,
%   devices, memory, where, missing and each, and time_unit, first_line and last_line for its
%   sources. An array of the workspace may stand wherever a job names a file, and a table for all
%   the rows:
%
%     pool = starling_pool('rows', struct('t', t, 'y', y), 'memory.limit', '5GiB');
%     x = starling_particleswarm('cost.c', 2, lb, ub, [], 'pool', pool);
%
%   The pool keeps the values that the arrays have now, and uploads each when a cost first reads it.
%   The default devices are all GPUs, or the CPU if there is none.
%
%   COSTS = POOL.evaluate(COST, X, KEY, VALUE, ...) gives the cost of each row of X.
%   POOL.release() gives the GPUs back until the pool is next used.
%   delete(POOL) gives everything back. So does clearing the last variable that holds the pool.
%
%   See also STARLING_PARTICLESWARM.

    properties (Hidden, Transient)
        % The library's pool. It is not private, since Octave would then hide it from `delete`
        % after `clear all`.
        native = [];
    end

    methods
        function self = starling_pool(varargin)
            keys = each_keys(read_keys(varargin));
            refuse_keys(keys, ~is_pool_key(keys) & ~key_is(keys, 'constants|where|missing'), ...
                        'is not a key of a pool; give it to starling_particleswarm');
            % The default devices depend on the size of the swarm, which is not known yet. A large
            % one gets the GPUs.
            large = {'variables', variables_of(0, 1); 'swarm.size', 2^20};
            self.native = open_pool([keys; large]);
        end

        function costs = evaluate(self, cost, points, varargin)
            if ~isnumeric(points) || ~isreal(points) || ~ismatrix(points) || isempty(points)
                bad_input('the points are %s; they must be the rows of a real matrix', ...
                          describe(points));
            end
            keys = [cost_keys(cost); read_keys(varargin)];
            refuse_keys(keys, ~key_is(keys, 'cost|constants|where|missing'), ...
                        'has no effect on evaluate');
            open = Inf(1, size(points, 2));
            keys = [keys; {'variables', variables_of(-open, open); 'swarm.size', size(points, 1)}];
            costs = evaluate_points(compile_cost(self.native, keys, false), points);
        end

        function release(self)
            if ~isempty(self.native)
                library('release', self.native.number);
            end
        end

        function delete(self)
            % A running search holds a copy of the struct, so clearing this one frees nothing.
            if ~isempty(self.native)
                starling_mex('free', self.native.number);
                self.native = [];
            end
        end
    end
end
