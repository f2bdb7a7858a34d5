function starling_build(varargin)
%STARLING_BUILD Compile the MEX file that Starling's functions need.
%   STARLING_BUILD links the library in build/ if this folder is in a built checkout, or else the
%   installed one that pkg-config finds. It writes starling_mex into this folder.
%
%   STARLING_BUILD(NAME, FOLDER, ...) chooses other folders:
%     'output'   for the MEX file. It is added to the path of this session
%     'library'  with libstarling.so
%     'include'  with starling/starling.h
%
%   A session that has used the MEX file must be restarted to load a new one.
    here = fileparts(mfilename('fullpath'));
    parser = inputParser();
    parser.FunctionName = 'starling_build';
    parser.addParameter('output', here);
    parser.addParameter('library', '');
    parser.addParameter('include', '');
    parser.parse(varargin{:});
    root = fileparts(fileparts(here));
    built = fullfile(root, 'build', '.libs');
    library = locate(parser.Results.library, built, 'libdir', 'libstarling.so');
    include = locate(parser.Results.include, fullfile(root, 'include'), 'includedir', ...
                     'starling/starling.h');
    output = char(parser.Results.output);
    [is_made, reason] = mkdir(output);
    if ~is_made
        error('starling:build', 'cannot make %s: %s; choose another ''output''', output, reason);
    end
    output = absolute(output);

    sources = fullfile(here, 'mex', {'starling_mex.c', 'background_task.c', 'handles.c', ...
                                     'values.c'});
    words = [{'-R2018a', ['-I' include]}, sources, {['-L' library], '-lstarling', '-lpthread'}];
    % Octave's mex cannot write to a path with a space, and a loaded file must not be overwritten.
    scratch = tempname();
    mkdir(scratch);
    guard = onCleanup(@() rmdir(scratch));
    made = fullfile(scratch, ['starling_mex.' mexext()]);
    if in_octave()
        mex(words{:}, ['-Wl,-rpath,' library], '-o', made);
    else
        mex(words{:}, ['LDFLAGS=$LDFLAGS -Wl,-rpath,"' library '"'], '-output', made);
    end
    movefile(made, output, 'f');
    addpath(here, output);
end

function folder = locate(given, in_checkout, variable, file)
    folder = char(given);
    if isempty(folder) && isfile(fullfile(in_checkout, file))
        folder = in_checkout;
    elseif isempty(folder)
        [~, folder] = system(['pkg-config --silence-errors --variable=' variable ' starling']);
        folder = strtrim(folder);
    end
    if ~isfile(fullfile(folder, file))
        error('starling:build', ['cannot find %s in ''%s''. Build or install Starling first, ' ...
              'or give starling_build the ''library'' and ''include'' folders'], file, folder);
    end
    folder = absolute(folder);
end

function folder = absolute(folder)
    if folder(1) ~= '/'
        folder = fullfile(pwd(), folder);
    end
end
