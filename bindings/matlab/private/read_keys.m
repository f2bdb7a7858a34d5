function keys = read_keys(pairs)
% A row for each job key and its value. A struct, such as that of 'rows', gives one for each field.
    if mod(numel(pairs), 2) == 1
        bad_input('keys and values must come in pairs, and %s is left over', describe(pairs{end}));
    end
    keys = cell(0, 2);
    for i = 1:2:numel(pairs)
        [key, value] = deal(plain_text(pairs{i}), pairs{i + 1});
        if isa(value, 'table') || isa(value, 'timetable')
            value = columns_of(value);
        end
        if ~ischar(key) || ~isrow(key)
            bad_input('a key is %s; it must be text, such as ''rows''', describe(key));
        elseif isstruct(value) && isscalar(value) && ~any(key == '.') && ~strcmp(key, 'constraints')
            keys = [keys; strcat([key '.'], fieldnames(value)), struct2cell(value)]; %#ok<AGROW>
        else
            keys(end + 1, :) = {key, value}; %#ok<AGROW>
        end
    end
end

function columns = columns_of(table)
% A struct of the columns that a job can read and name. A timetable's times are among them.
    if isa(table, 'timetable')
        table = timetable2table(table);
    end
    columns = struct();
    for name = table.Properties.VariableNames
        column = table.(name{1});
        if isvarname(name{1}) && is_array(column)
            columns.(name{1}) = column;
        end
    end
end
