[0, 1, 42, -7, 2**32, 2**61 + 5].each do |seed|
  r = Random.new(seed)
  p r.seed, r.rand, r.rand(100), r.rand(1), r.rand(2**40 + 3), r.rand(2.5), r.rand(1..6), r.rand(-5...5), r.rand(1.0..2.0)
  p r.rand(1...2.5), r.bytes(7), r.random_number(10), r.random_number(-1), r.dup == r, r.dup.rand == r.rand
  p Array.new(700) { r.rand(1000) }.sum, (1..10).to_a.shuffle(random: r), r.rand(256), r.rand(257)
end

srand(1234)
p rand, rand(10), rand(0), rand(-10), rand(1.9), rand(3..3), rand(3...3), rand(nil), Random.rand(7), Random.rand(1.5), Random.seed
list = (1..30).to_a
p list.shuffle, list.sample, [].sample, [1].sample, [].shuffle, [1].shuffle, list.dup.shuffle!
[0, 1, 2, 3, 4, 10, 11, 29, 31].each { |count| p list.sample(count) }
p (1..5000).to_a.sample(20), srand(5), rand(1000)

[0, -1, 0.0, nil, 3...3, "a".."c", "1"].each do |limit|
  Random.new(1).rand(limit)
rescue ArgumentError, TypeError => e
  p e.class
end

class Loaded
  def rand(count) = count - 1
end
p list.sample(random: Loaded.new), list.first(4).shuffle(random: Loaded.new)
