function bound = largest_bound()
% The largest magnitude that a variable without a bound can reach.
    bound = 1e35;
end
