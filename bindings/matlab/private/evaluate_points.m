function costs = evaluate_points(problem, points)
% A column with the compiled cost of each row of `points`.
    library('evaluate', problem.number, full(double(points)).');
    costs = await(problem);
end
