function answer = is_defined(varargin)
% Whether a name is that of a function. `which` also finds variables, so this file names none.
    answer = ~isempty(which(varargin{1}));
end
