# Blocks that are yielded several values, and a Hash that grows under its iterator.
pairs = %w[a b a].each_with_index
p pairs.take_while { |first| first == "a" }, pairs.take_while { |_, index| index < 2 }
p pairs.uniq { |first| first }, pairs.uniq
p({ a: 1, b: 1 }.uniq { |_, value| value }, { a: 1, b: 2 }.take_while { |pair| pair[1] < 2 })

table = { a: 1 }
begin
  table.each { |key, _| table[key.to_s] = 0 }
rescue RuntimeError => e
  puts e.message
end
