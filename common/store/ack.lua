-- Returns every block of one ledger's seqs, seen or filled. Arguments: prefix, partition, key.
local seqs = ARGV[1] .. ':private:p' .. ARGV[2] .. ':seqs'
local blocks = {}
for _, kind in ipairs({'s', 'f'}) do
    for number = 0, math.huge do
        local block = redis.call('HGET', seqs, ARGV[3] .. kind .. number)
        if not block then
            break
        end
        blocks[#blocks + 1] = block
    end
end
return blocks
