# Writes a flat program: many small methods, all of them warm and none of them hot.
#
#   ruby flat.rb METHODS [ROUNDS] >program.rb
methods, rounds = Integer(ARGV[0]), Integer(ARGV[1] || 200)
random = Random.new(1)
term = -> { "(x #{%w[+ - * ^ & |].sample(random:)} #{random.rand(2..999)})" }
bodies = [
  -> { "#{term.()} % 9973" },
  -> { "(#{term.()} + #{term.()}) % 9973" },
  -> { "x.even? ? #{term.()} % 9973 : x + 1" },
  -> { "x > #{random.rand(9973)} ? x - 1 : #{term.()} % 9973" },
  -> { "(@sum = (@sum + #{term.()}) % 9973)" }
]

parts = (0...methods).each_slice(100).map.with_index do |numbers, part|
  puts "class Part#{part}", "  def initialize = @sum = 0"
  numbers.each { |number| puts "  def step#{number}(x) = #{bodies.sample(random:).()}" }
  puts "  def run(x)", numbers.map { |number| "    x = step#{number}(x)" }, "  end", "end"
  "Part#{part}.new"
end
puts "parts = [#{parts.join(", ")}]", "total = 0"
puts "#{rounds}.times { |round| parts.each { |part| total += part.run(round) } }", "p total"
