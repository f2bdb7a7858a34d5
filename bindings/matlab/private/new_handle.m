function owner = new_handle(varargin)
% A struct with the `number` for a new pool, problem or asker of the MEX function. That object is
% freed with the last copy of the struct, also after an error or Ctrl-C. The arguments are kept
% alive until then.
    if exist('starling_mex', 'file') ~= 3
        error('starling:build', 'Starling''s MEX file is not on the path; run starling_build');
    end
    number = library('new');
    owner.number = number;
    owner.guard = onCleanup(@() starling_mex('free', number, varargin));
end
