function settings = problem_settings(pool, keys)
% The settings that turn a pool's job into that of a problem. A pool has one job for all its
% problems, so the keys of the previous problem are removed first.
    own = {'variables'; 'constants'; 'cost'; 'constraints'; 'swarm'; 'stop'; 'output'
           'where'; 'missing'};
    settings = to_settings([own, cell(size(own)); pool.constants; keys]);
end
