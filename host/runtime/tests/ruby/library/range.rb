# Range.
def attempt
  p yield
rescue StandardError => e
  p e.class
end

[1..4, 1...4, 3..3, 3...3, 4..1, -2..2].each do |r|
  p [r, r.to_s, r.to_a, r.size, r.begin, r.end, r.first, r.last, r.last(2), r.min, r.max, r.sum, r.exclude_end?]
  p [r.step(2).to_a, r.step(-1).to_a, r.reverse_each.to_a, [0, 1, 2.5, 4, "a"].map { |x| r === x }, r.cover?(2..3), r.include?(3)]
end
p (1..).first(2), (1..).step(5).first(2), 1.., ..5, (..5).cover?(3), (1..).include?(99), (1..).size, (1..2.5).to_a
p (0.0..1.0).step(0.25).to_a, (0.0...1.0).step(0.5).to_a, (1..2).step(0.5).to_a, (0.5..1.5).include?(1), (0.5..1.5).max
p ("a".."e").to_a, ("a"..."e").step(2).to_a, ("a".."z").include?("m"), ("a".."z").include?("mm"), ("a".."z").cover?("mm")
p [(1..2) == (1..2), (1..2) == (1...2), (1..2).eql?(1..2), { (1..2) => :found }[1..2], Range.new(1, 3, true), "a".."b"]
p (1..100).bsearch { |x| x * x >= 50 }, (1..3).each {}, (1..3).step(2) {}, (1..1_000_000_000).sum, [*1..3, *"a".."b"]
p [5, 50, 5.5, "k"].map { |x| case x when 1..5 then :low when 5.. then :high when "a".."z" then :letter end }
attempt { 1.."a" }
attempt { (0.5..2).each {} }
attempt { (1..).to_a }
attempt { (1..).last }
attempt { (1..3).step(0) {} }
