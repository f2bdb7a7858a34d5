function [array, type] = to_loan(value, key)
% An array in a form that the library reads. `type` is its name in starling_loan, or empty if the
% array's class tells it.
    [array, type] = deal(value, '');
    if isa(value, 'datetime')
        [array, type] = deal(to_microseconds(posixtime(value)), 'datetime64[us]');
        if ~isempty(value.TimeZone)
            type = 'datetime64[us, UTC]';
        end
    elseif isa(value, 'duration')
        [array, type] = deal(to_microseconds(seconds(value)), 'timedelta64[us]');
    elseif ~isnumeric(value) && ~islogical(value)
        array = to_bytes(value, key);
        type = sprintf('S%d', size(array, 1));
    end
end

function ticks = to_microseconds(time)
    ticks = int64(time * 1e6);
    ticks(~isfinite(time)) = intmin('int64');
end

function bytes = to_bytes(value, key)
% A column of UTF-8 for each text, padded with zeros.
    texts = cellstr(value);
    if isa(value, 'categorical') || isstring(value)
        texts(ismissing(value)) = {''};
    end
    if ~isvector(texts) || any(cellfun('size', texts, 1) > 1)
        bad_input('%s must have one text for each row', key);
    end
    [texts, ~, which] = unique(texts);
    if ~in_octave()  % its characters are bytes of UTF-8 already
        texts = cellfun(@(text) unicode2native(text, 'UTF-8'), texts, 'UniformOutput', false);
    end
    lengths = cellfun('length', texts);
    bytes = zeros(max([lengths(:); 1]), numel(texts), 'uint8');
    bytes((1:size(bytes, 1)).' <= lengths(:).') = uint8([texts{:}]);
    bytes = bytes(:, which);
end
