function keys = spread_source_options(keys)
% Replaces the keys time_unit, first_line and last_line by those of each source that they suit and
% that does not set them itself.
    is_option = key_is(keys, 'time_unit|first_line|last_line');
    options = keys(is_option, :);
    keys(is_option, :) = [];
    if isempty(options)
        return
    end
    is_whole = is_whole_file(keys) || any(strcmp(keys(:, 1), 'rows'));
    keys = flatten_sources(keys, is_whole);
    sources = regexp(keys(:, 1), '^(rows|tables)\.[^.]*', 'match', 'once');
    if is_whole
        sources(key_is(keys, 'rows')) = {'rows'};
    end
    sources = unique(sources(~cellfun('isempty', sources))).';
    for option = options.'
        suited = sources(cellfun(@(source) suits(option{1}, source, keys), sources));
        if isempty(suited)
            bad_input('the key %s suits no source of rows', option{1});
        end
        added = setdiff(strcat(suited, ['.' option{1}]), keys(:, 1));
        keys = [keys; added(:), repmat(option(2), numel(added), 1)]; %#ok<AGROW>
    end
end

function flat = flatten_sources(keys, is_whole)
% Gives each source that is a path or a struct a key for each of its members.
    flat = cell(0, 2);
    pattern = {'^(rows|tables)\.[^.]*$', '^(rows|tables\.[^.]*)$'};
    for row = keys.'
        [key, value] = deal(row{1}, row{2});
        if isempty(regexp(key, pattern{1 + is_whole}, 'once')) || is_array(value)
            flat(end + 1, :) = row; %#ok<AGROW>
        elseif isstruct(value) && isscalar(value)
            flat = [flat; strcat([key '.'], fieldnames(value)), struct2cell(value)]; %#ok<AGROW>
        else
            flat(end + 1, :) = {[key '.file'], value}; %#ok<AGROW>
        end
    end
end

function answer = suits(option, source, keys)
% Lines are for the text files of `rows`, going by a source's keys and its file's name.
    has = @(members) ismember(keys(:, 1), strcat([source '.'], members));
    if strcmp(option, 'time_unit')
        answer = ~any(has({'generate'}));
        return
    end
    file = cellfun(@plain_text, keys(has({'file'}), 2), 'UniformOutput', false);
    answer = strncmp(source, 'rows', 4) && ~isempty(file) && ischar(file{1}) && ...
             isempty(regexpi(file{1}, '\.(np[yz]|mat|h5|hdf5|nc)$', 'once')) && ...
             ~any(has({'variable', 'type', 'row_axes'}));
end
