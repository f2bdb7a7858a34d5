function raise_warnings(result)
% Raises the warnings in a job's result.
    for line = reshape(result.warnings, 1, [])
        % As for particleswarm, a point on a bound is no cause to warn. The result still says so.
        if isempty(regexp(line{1}, ' ended on a bound(\.| in )', 'once'))
            warning('starling:library', '%s', line{1});
        end
    end
end
