-- Returns every partition's head, then each page named: one moment of all of them.
local private = ARGV[1] .. ':private:'
local all = {redis.call('HGETALL', private .. 'heads')}
for i = 2, #ARGV do
    all[i] = redis.call('HGETALL', private .. 'page:' .. ARGV[i])
end
return all
