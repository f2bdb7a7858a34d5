function [found, swarm] = search_in_interpreter(setup)
% Asks the library for each swarm, evaluates it and tells the costs. `found` has x, cost,
% iterations, funccount and the stop reason. `swarm` has the last points X and their costs Fval.
%
% The library searches a finite box, whose rows are its lower and upper sides. When the box of an
% unbounded variable has to grow, a new asker goes on from the particles' best points.
    [box, starts] = first_box(setup);
    callbacks = output_functions(setup.options);
    asker = open_asker(setup, box, start_keys(starts));
    known = setup.starts.known;
    states = {'init', 'iter'};
    [iteration, funccount, must_stop] = deal(-1, 0, false);
    while ~must_stop
        points = library('ask', asker.number).';
        if isempty(points)
            break
        end
        [costs, count] = look_up_or_evaluate(setup, points, known);
        progress = library('tell', asker.number, costs);
        known = [];
        funccount = funccount + count;
        if progress.iteration == 0 && iteration >= 0
            continue  % a new asker has taken over the best points, which is no iteration
        end
        iteration = iteration + 1;
        swarm = struct('X', points, 'Fval', costs);
        if ~isempty(callbacks)
            values = optim_values(progress, iteration, funccount, swarm);
            must_stop = call_all(callbacks, values, states{1 + (iteration > 0)});
        end
        wider = grow_box(setup, box, progress.bestx);
        if ~must_stop && isempty(progress.stop) && any(wider(:) ~= box(:))
            bests = library('bests', asker.number);
            [box, known] = deal(wider, struct('X', bests{1}.', 'Fval', bests{2}));
            setup.limits.MaxIterations = setup.limits.MaxIterations - progress.iteration;
            setup.limits.MaxTime = max(setup.limits.MaxTime - progress.seconds, 0);
            asker = open_asker(setup, box, start_keys(known.X));
        end
    end
    found = library('result', asker.number);
    result = jsondecode(found.json);
    [found.iterations, found.funccount, found.stop] = deal(iteration, funccount, result.stop);
    if must_stop
        found.stop = 'interrupted';
    end
    call_all(callbacks, optim_values(progress, iteration, funccount, swarm), 'done');
end

function asker = open_asker(setup, box, keys)
    keys = [setup.keys; {'variables', variables_of(box(1, :), box(2, :))}; keys];
    if ~isempty(setup.problem)
        keys(end + 1, :) = {'precision', setup.problem.precision};
    end
    asker = new_handle();
    library('asker', asker.number, to_settings(keys), setup.limits);
end

function [costs, count] = look_up_or_evaluate(setup, points, known)
% Evaluates the `count` points that are not among known.X, whose costs are known.Fval.
    is_new = true(size(points, 1), 1);
    costs = zeros(size(is_new));
    if ~isempty(known)
        [is_known, row] = ismember(points, known.X, 'rows');
        costs(is_known) = known.Fval(row(is_known));
        is_new = ~is_known;
    end
    count = nnz(is_new);
    if count > 0
        costs(is_new) = costs_at(setup, points(is_new, :));
    end
end

function values = optim_values(progress, iteration, funccount, swarm)
% What particleswarm gives an output function as optimValues.
    if isempty(progress.bestx)
        progress.bestx = swarm.X(1, :);  % no cost has been finite yet
    end
    values = struct('funccount', funccount, 'bestx', progress.bestx, ...
                    'bestfval', progress.bestfval, 'iteration', iteration, ...
                    'meanfval', mean(swarm.Fval(~isnan(swarm.Fval))), ...
                    'stalliterations', progress.stalliterations, ...
                    'swarm', swarm.X, 'swarmfvals', swarm.Fval);
end

function [box, starts] = first_box(setup)
% An unbounded variable starts within InitialSwarmSpan. Its box has as much room again on each side
% that has no bound.
    box = [setup.lb; setup.ub];
    starts = setup.starts.X;
    is_open = isinf(box);
    if ~any(is_open(:))
        return
    end
    span = setup.options.InitialSwarmSpan(:).' .* ones(1, setup.nvars);
    beside = [setup.ub - span; setup.lb + span];
    around = [-span; span] / 2;
    beside(isinf(beside)) = around(isinf(beside));
    box(is_open) = beside(is_open);

    % An asker on the span alone draws the first points.
    setup.keys = setup.keys(key_is(setup.keys, 'swarm\.(seed|scatter)|precision'), :);
    scatter = {'swarm.algorithm', 'matlab'; 'swarm.size', setup.options.SwarmSize};
    asker = open_asker(setup, box, scatter);
    scattered = library('ask', asker.number).';
    starts = [starts; scattered(size(starts, 1) + 1:end, :)];
    box = [min([box; starts]); max([box; starts])];
    box = move_sides(box, is_open, 1);
end

function box = grow_box(setup, box, best)
% Moves each side that is no bound outwards, if the best point is within a twentieth of the width.
    if ~isempty(best)
        is_near = abs(box - best) <= (box(2, :) - box(1, :)) / 20;
        box = move_sides(box, is_near & isinf([setup.lb; setup.ub]), 3);
    end
end

function box = move_sides(box, moves, widths)
% Moves the sides that `moves` marks outwards, by that many widths of the box.
    if any(moves(:))
        moved = box + [-widths; widths] .* (box(2, :) - box(1, :));
        box(moves) = min(max(moved(moves), -largest_bound()), largest_bound());
    end
end
