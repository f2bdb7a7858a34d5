function keys = start_keys(points)
% The key swarm.start for the rows of `points`, or no key if there are none.
    keys = cell(0, 2);
    if ~isempty(points)
        keys = {'swarm.start', points};
        if size(points, 2) == 1
            keys{2} = num2cell(num2cell(points));  % a plain list would be one point
        end
    end
end
