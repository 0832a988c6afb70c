# Text processing: makes up a text, then counts its words, pairs of words and anagrams.
# Timed at size 58000.
SYLLABLES = %w[ka to mi ra su ne lo vi an or ta ok im].freeze

def each_sentence(count)
  seed = 7
  count.times do
    words = Array.new(6 + seed % 9) do
      seed = (seed * 1_103_515_245 + 12_345) % 2_147_483_648
      (0..seed / 7 % 3).map { |i| SYLLABLES[(seed >> (8 + 5 * i)) % SYLLABLES.size] }.join
    end
    yield "#{words.first.capitalize} #{words[1..3].join(" ")}, #{words.drop(4).join(" ")}."
  end
end

text = +""
each_sentence((ARGV[0] || 60).to_i) { |sentence| text << sentence << "\n" }

counts = Hash.new(0)
pairs = Hash.new(0)
text.each_line do |line|
  words = line.chomp.downcase.delete(",.").split
  words.each { |word| counts[word] += 1 }
  words.each_cons(2) { |a, b| pairs["#{a} #{b}"] += 1 }
end

puts "#{text.lines.size} lines, #{counts.values.sum} words, #{counts.size} distinct"
counts.sort_by { |word, count| [-count, word] }.first(5).each { |word, count| puts "#{word.ljust(10)}#{count.to_s.rjust(7)}" }
p pairs.max_by { |pair, count| [count, pair] }
p counts.keys.group_by { |word| word.chars.sort.join }.values.map(&:size).tally.sort.last(3)
puts text.count("aeiou"), text.gsub("ka", "KA").tr("a-m", "n-z").bytes.sum
