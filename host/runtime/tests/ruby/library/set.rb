# Set.
a = Set.new([3, 1, 2, 1])
b = Set[2, 3, 4, 5]
p a, Set.new, Set.new(1..3) { |x| x * 2 }, %w[a b a].to_set, a.size, a.include?(1), a.member?(9), a.empty?
p a | b, a & b, b & a, a & [2, 9], a - b, (a ^ b).sort, a + [7], a.disjoint?(b), a.intersect?(b)
p [a <= a, a < a, Set[1].subset?(a), a >= b, b.superset?(Set[4]), a == Set[1, 2, 3], a == b, { a => 1 }[Set[2, 1, 3]]]
p a.add?(1), a.add?([0, 0]), a.include?([0, 0]), a.delete([0, 0]), a.delete?(9), a.dup << 8, a, a.dup.merge(b), a.dup.clear
p a.map { |x| x * 2 }, a.select(&:odd?), a.sum, a.sort, a.min, a.first, a.each_with_index.to_a, a.join("-"), "#{a}"
p a.dup.reject!(&:odd?), a.dup.select! { true }, a.dup.keep_if(&:odd?), a.dup.map!(&:-@)
begin
  a.freeze << 5
rescue FrozenError => e
  p e.class, a.frozen?
end
p a ^ b, Set[1] <=> Set[1, 2], Set[1] <=> Set[2], Set[1] <=> Set[1]
