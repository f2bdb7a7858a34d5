function starts = initial_points(setup)
% starts.X has the points that InitialPoints or CreationFcn give, moved into the bounds. If their
% costs are given too, starts.known has the given points X and their costs Fval.
    options = setup.options;
    given = options.InitialPoints;
    if ~isstruct(given)
        given = struct('X', reshape(given, [], setup.nvars));
    end
    points = full(double(given.X));
    if size(points, 1) > options.SwarmSize
        warning('starling:option', 'InitialPoints has %d rows; only SwarmSize, %d, are used', ...
                size(points, 1), options.SwarmSize);
        points = points(1:options.SwarmSize, :);
    end
    if ~isequal(options.CreationFcn, 'pswcreationuniform')
        points = create(setup);
    end
    starts.X = min(max(points, setup.lb), setup.ub);
    if strcmp(options.Display, 'iter') && ~isequal(starts.X, points)
        fprintf('Some first points were outside the bounds, and were moved onto them.\n');
    end
    starts.known = [];
    if isfield(given, 'Fval') && ~isempty(given.Fval)
        starts.known = struct('X', double(given.X), 'Fval', double(given.Fval(:)));
    end
end

function points = create(setup)
    options = setup.options;
    options.InitialSwarmSpan = options.InitialSwarmSpan(:).' .* ones(1, setup.nvars);
    options.InitialSwarmMatrix = options.InitialPoints;
    if isstruct(options.InitialPoints)
        options.InitialSwarmMatrix = options.InitialPoints.X;
    end
    creation = as_function(options.CreationFcn, 'CreationFcn');
    points = creation(struct('solver', 'particleswarm', 'objective', @(x) costs_at(setup, x), ...
                             'nvars', setup.nvars, 'lb', setup.lb, 'ub', setup.ub, ...
                             'options', options));
    if ~isnumeric(points) || ~isreal(points) || ~all(isfinite(points(:))) || ...
            ~isequal(size(points), [options.SwarmSize setup.nvars])
        bad_input('CreationFcn gave %s; it must give a finite %dx%d matrix', ...
                  describe(points), options.SwarmSize, setup.nvars);
    end
    points = full(double(points));
end
