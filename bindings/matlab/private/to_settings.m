function settings = to_settings(keys)
% Keys for the MEX function, each followed by its value as JSON. Octave's jsonencode would round.
    settings = keys.';
    for i = 1:size(keys, 1)
        settings{2, i} = encode(keys{i, 2}, keys{i, 1});
    end
end

function text = encode(value, key)
    value = plain_text(value);
    each = @(items) cellfun(@(item) encode(item, key), items(:).', 'UniformOutput', false);
    if ischar(value) && size(value, 1) <= 1
        text = jsonencode(value);
    elseif iscell(value)
        text = ['[' strjoin(each(value), ',') ']'];
    elseif isstruct(value) && isscalar(value)
        members = strcat(each(fieldnames(value)), ':', each(struct2cell(value)));
        text = ['{' strjoin(members, ',') '}'];
    elseif isstruct(value)
        text = encode(num2cell(value), key);
    elseif islogical(value) && isscalar(value)
        text = mat2str(value);
    elseif ~isnumeric(value) || ~isreal(value) || ~ismatrix(value) || ~all(isfinite(value(:)))
        bad_input('%s has %s, which a job cannot hold', key, describe(value));
    elseif isempty(value)
        text = 'null';
    elseif isscalar(value) && isinteger(value)
        text = num2str(value);
    elseif isscalar(value) && strncmp(key, 'constants', 9)
        text = sprintf('%.16e', value); % with an exponent, a whole constant is a real
    elseif isscalar(value)
        text = sprintf('%.17g', value);
    elseif isvector(value)
        text = sprintf('%.17g,', value);
        text = ['[' text(1:end - 1) ']'];
    else
        text = sprintf(['[' repmat('%.17g,', 1, size(value, 2) - 1) '%.17g],'], value.');
        text = ['[' text(1:end - 1) ']'];
    end
end
