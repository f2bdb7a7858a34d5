function [x, fval, output] = run_hybrid(setup, x, fval, output)
% Runs HybridFcn from the swarm's best point. Its points are clipped to the bounds, since not every
% solver takes bounds.
    hybrid = setup.hybrid;
    confine = @(point) min(max(reshape(point, 1, []), setup.lb), setup.ub);
    extra = {};
    if ismember(hybrid.name, {'fmincon', 'patternsearch'})
        extra = {[], [], [], [], setup.lb, setup.ub, []};
    end
    if isempty(hybrid.options) || isempty(hybrid.options{1})
        hybrid.options = {struct('Display', 'off')};
    end
    tally = containers.Map('calls', 0);
    objective = @(point) counted_cost(setup, confine(point), tally);
    [polished, ~, output.hybridflag] = hybrid.solver(objective, x, extra{:}, hybrid.options{:});
    cost = objective(polished);
    output.funccount = output.funccount + tally('calls');
    output.message = sprintf('%s Then %s ended with the flag %d.', ...
                             output.message, hybrid.name, output.hybridflag);
    if isfinite(cost) && cost < fval
        [x, fval] = deal(confine(polished), cost);
    end
end

function cost = counted_cost(setup, point, tally)
% The solvers' own counts have different names, and some leave calls out.
    tally('calls') = tally('calls') + 1; %#ok<NASGU>
    cost = costs_at(setup, point);
end
