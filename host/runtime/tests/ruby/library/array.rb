# Array's own methods.
def attempt
  p yield
rescue StandardError => e
  p e.class
end

a = [1, 2, 3, 4, 5]
p [0, 4, 5, -1, -5, -6, 1.9, 2**61, -2**61].map { |i| a[i] }
p [[0, 2], [3, 9], [5, 1], [6, 1], [-2, 1], [-6, 1], [1, -1]].map { |i, n| a[i, n] }
p [1..2, 1...-1, 2.., ..1, 5..6, 6..7, 3..1, -9..1].map { |range| a.slice(range) }
p a.first, a.last, a.first(2), a.last(2), a.last(9), [].first, [].last, a.take(9), a.drop(2), a.drop(9), a.at(-2)
p a.fetch(-1), a.fetch(9, :none), a.fetch(9) { |i| i * 2 }, [[1, [2]]].dig(0, 1, 0), [nil].dig(0, 1), a.values_at(0, 9, 1..2)
p a.index(3), a.index { |x| x > 3 }, a.index(9), [1, 2, 1].rindex(1), a.include?(2.0), a.count, a.count(2), a.count(&:odd?)
p Array.new, Array.new(2), Array.new(2, 0), Array.new(3) { |i| i * i }, Array.new([1]), Array(nil), Array(1..2), Array(1), Array[1]
p a + [6], a - [2, 4], a * 2, [0] * 3, a * ",", a & [5, 1, 1], a | [9, 1], (1..20).to_a - (2..19).to_a, [1.0] - [1]
p [a <=> [1, 2, 4], a <=> a, a <=> [1], a <=> 1, a == a.dup, a == [1], [1] == [1.0], [1].eql?([1.0]), [1, "a"].hash == [1, "a"].hash]
p a.reverse, a.rotate, a.rotate(-2), [].rotate, [1, [2, [3, [nil]]]].flatten, [1, [2, [3]]].flatten(1), [nil, 1].compact
p [[1, 2], [3, 4]].transpose, [1, 2].product([3, 4], [5]), a.join, [1, [2, [3]], nil, "x"].join("-"), [].join(",")
p a.first(3).permutation.to_a, a.first(3).permutation(2).count, a.first(4).combination(2).to_a, a.combination(0).to_a
p [0, 1].repeated_permutation(2).to_a, [0, 1].repeated_combination(2).to_a, a.bsearch { |x| x >= 3 }, a.bsearch { |x| x > 9 }
p [[3], [3, 1], [2, 3, 1], [2, 5, 1, 4], [1.5, 1], %w[b a], []].map { |list| [list.min, list.max] }
p a.each_index.to_a, a.reverse_each.to_a, a.each {}.equal?(a), [[1, 2]].assoc(1), a.empty?, a.length, a.to_s

b = []
b << 1
p b.push(2, 3).unshift(-1, 0).insert(2, :a).insert(-2, :b).insert(9, :c).concat([7], [8])
p b.pop, b.shift, b.pop(2), b.shift(2), b, [].pop, [].shift, b.delete(:b), b.delete(:z), b.delete_at(1), b.delete_at(9), b
b[6] = 6
b[-1] = 7
p b
b[1, 2] = [:x, :y, :z]
b[0..1] = :w
b[9, 0] = [9]
p b, b.slice!(1, 2), b.slice!(-1), b.slice!(2..3), b, b.compact!, b.compact!, b.concat(b), b.clear
c = [3, 1, 2, 3]
p c.dup.map! { |x| x * 2 }, c.dup.select!(&:odd?), c.dup.select! { true }, c.dup.reject!(&:odd?), c.dup.reject! { false }
p c.dup.delete_if(&:even?), c.dup.keep_if(&:even?), c.dup.sort!, c.dup.sort_by!(&:-@), c.dup.uniq!, [1].uniq!, c.dup.reverse!
p c.dup.fill(0), c.dup.fill(9, 2), c.dup.fill(9, 3, 3), c.dup.fill(9, 1..2), c.dup.fill { |i| i }, c.dup.replace([1]), c.dup.rotate!
p [[1], 2].flatten!, [1].flatten!, c, c.dup.map!.with_index { |x, i| x * i }
d = [1, 2, 3, 4]
d.reject! { |x| x == 3 ? break : x.odd? }
p d

queue = [0]
seen = []
queue.each { |x| queue << x + 1 if x < 5 }
while (x = queue.shift)
  seen << x
  queue << x + 10 if x < 12
end
shrinking = [1, 2, 3, 4]
p seen, shrinking.map { |x| shrinking.shift + x }
cyclic = [1]
p cyclic << cyclic

class Stack < Array
  def peek = last
end
stack = Stack.new.push(1, 2)
copy = stack.dup << 3
p stack.peek, copy.class, copy, stack, stack.map { |x| x }.class

frozen = [1].freeze
p frozen.frozen?, frozen.dup.frozen?, frozen.clone.frozen?
attempt { frozen << 1 }
attempt { frozen[0] = 1 }
attempt { frozen.pop }
attempt { frozen.clear }
attempt { frozen.sort! }
attempt { a[-9] = 1 }
attempt { a["1"] }
attempt { a.fetch(5) }
attempt { a.first(-1) }
attempt { a + 1 }
attempt { Array.new(-1) }
attempt { [[1], []].transpose }
attempt { [1, "a"].max }
attempt { [1, nil].sort }
