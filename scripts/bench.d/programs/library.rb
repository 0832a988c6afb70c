# Times the everyday methods of the core library, under CRuby or inlab. Prints `name milliseconds` for each case.
#
# usage: library.rb [FACTOR [PREFIX]]
# The work of each case grows in proportion to FACTOR, so its time should too. PREFIX picks cases by name.
N = (20_000 * Float(ARGV[0] || 1)).to_i
PREFIX = ARGV[1] || ""

# The fastest of five runs: the first ones also pay for compiling.
def time(name)
  return unless name.start_with?(PREFIX)

  times = Array.new(5) do
    start = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID, :float_millisecond)
    $result = yield
    Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID, :float_millisecond) - start
  end
  puts format("%s %.3f", name, times.min)
end

Point = Struct.new(:x, :y)
Tree = Struct.new(:left, :right)
def tree(depth) = depth == 0 ? nil : Tree.new(tree(depth - 1), tree(depth - 1))
def fail_below(depth) = depth == 0 ? raise(ArgumentError, "bottom") : fail_below(depth - 1) + 1
def keywords(a:, b: 2, **rest) = a + b + rest.size
def splat(*values) = values.size

NUMBERS = Array.new(N) { |i| i * 7919 % 100_003 }
FLOATS = NUMBERS.map { |n| n / 7.0 }
WORDS = NUMBERS.map { |n| "w#{(n % 5000).to_s(26)}" }
PAIRS = NUMBERS.map { |n| [n % 100, n / 100] }
TEXT = WORDS.each_slice(10).map { |line| line.join(" ") }.join("\n")
ACCENTED = TEXT.gsub("w", "é")
TABLE = NUMBERS.each_with_index.to_h

time("array_push_pop") { list = []; N.times { |i| list << i }; list.pop until list.empty? }
time("array_queue") { list = NUMBERS.dup; N.times { list.push(list.shift) } }
time("array_unshift") { list = []; N.times { |i| list.unshift(i) } }
time("array_deque") { list = NUMBERS.dup; N.times { list.unshift(list.pop) } }
time("array_tail") { list = NUMBERS; list = list[1..] until list.empty? }
time("array_drop_front") { list = NUMBERS.dup; list.shift(2) until list.empty? }
time("array_short_slice") { N.times { |i| $result = NUMBERS[i, 4] } }
time("array_dup") { 100.times { $result = NUMBERS.dup } }
time("array_dup_write") { 20.times { |i| NUMBERS.dup[i] = 0 } }
time("array_new") { 20.times { $result = Array.new(N, 0) } }
time("array_plus") { 20.times { $result = NUMBERS + NUMBERS } }
time("array_short_plus") { PAIRS.each { |pair| $result = pair + [1] } }
time("array_insert_middle") { list = NUMBERS.dup; 100.times { list.insert(N / 2, list.delete_at(N / 3)) } }
time("array_map_select") { NUMBERS.map { |n| n * 3 }.select(&:even?).inject(:+) }
time("array_sum") { 10.times { $result = NUMBERS.sum + FLOATS.sum } }
time("array_min_max") { 10.times { $result = NUMBERS.min + NUMBERS.max + FLOATS.max } }
time("array_max_n") { NUMBERS.max(10) + NUMBERS.min(10) + NUMBERS.max_by(10) { |n| -n } }
time("array_search") { 10.times { $result = NUMBERS.include?(-1) || NUMBERS.index(-1) || NUMBERS.count(5) } }
time("array_equal_hash") { other = NUMBERS.map(&:itself); 10.times { $result = NUMBERS == other && other.hash } }
time("array_sort") { NUMBERS.sort }
time("array_sort_sorted") { (1..N).to_a.sort }
time("array_sort_block") { FLOATS.sort { |a, b| b <=> a } }
time("array_sort_strings") { WORDS.sort }
time("array_sort_by_pair") { PAIRS.sort_by { |a, b| [-a, b] } }
time("array_reverse_rotate") { 10.times { $result = NUMBERS.reverse.rotate(7) } }
time("array_rotate_in_place") { list = NUMBERS.dup; 100.times { list.rotate! } }
time("array_fill") { list = NUMBERS.dup; 20.times { |i| list.fill(i) } }
time("array_uniq") { NUMBERS.uniq.size + WORDS.uniq.size }
time("array_minus_and") { (NUMBERS - NUMBERS.take(N / 2)) & NUMBERS }
time("array_flatten_zip") { PAIRS.flatten.zip(NUMBERS).first(N).transpose }
time("array_compact_delete") { NUMBERS.compact.tap { |list| list.delete(5) }.reject!(&:odd?) }
time("array_group_tally") { WORDS.tally.size + NUMBERS.group_by { |n| n % 100 }.size }
time("array_slices") { NUMBERS.each_slice(3).sum(&:size) + NUMBERS.each_cons(2).count { |a, b| a < b } }
time("array_with_index") { NUMBERS.each_with_index.map { |n, i| n + i }.map.with_index { |n, i| n - i } }
time("array_permutation") { (N / 720).times { [1, 2, 3, 4, 5, 6].permutation.count { |order| order[0] == 1 } } }
time("array_join") { NUMBERS.join(",") + WORDS.join }
time("array_inspect") { PAIRS.inspect + WORDS.inspect }
time("enumerator_lazy") { (1..).lazy.map { |n| n * 2 }.select { |n| n % 3 == 0 }.first(N / 3) }

time("hash_integers") { table = {}; NUMBERS.each { |n| table[n] = n }; NUMBERS.sum { |n| table[n] } }
time("hash_strings") { counts = Hash.new(0); WORDS.each { |word| counts[word] += 1 } }
time("hash_pairs") { table = {}; PAIRS.each { |a, b| table[[a, b]] = table[[b, a]] } }
time("hash_floats") { table = {}; N.times { |i| table[i * 0.5] = i } }
time("hash_records") { NUMBERS.map { |n| { id: n, size: 2, name: :a } }.sum { |row| row[:id] * row[:size] } }
time("hash_short_merge") { row = { a: 1, b: 2 }; N.times { |i| $result = row.merge(b: i) } }
time("hash_delete_oldest") { table = TABLE.dup; N.times { |i| table[-i] = table.delete(table.first[0]) } }
time("hash_iterate") { TABLE.map { |k, v| k + v }.size + TABLE.select { |_, v| v.odd? }.transform_values(&:succ).size }
time("hash_dup_merge") { 5.times { $result = TABLE.dup.merge(TABLE).keys } }
time("hash_long_keys") { table = { TEXT => 1 }; key = TEXT + ""; 20.times { $result = table[key] } }
time("set_add_include") { seen = Set.new; NUMBERS.each { |n| seen << n unless seen.include?(n + 1) } }
time("set_algebra") { a = NUMBERS.to_set; b = (1..N).to_set; (a | b).size + (a & b).size + (a - b).size }
time("struct_access") { PAIRS.map { |x, y| Point.new(x, y) }.sum { |point| point.x + point[:y] } }
time("struct_keys") { table = {}; PAIRS.each { |x, y| table[Point.new(x, y)] = Point.new(y, x) == Point.new(1, 1) } }

time("string_append") { text = +""; WORDS.each { |word| text << word << " " } }
time("string_interpolate") { N.times { |i| $result = "item #{i}: #{WORDS[i]}" } }
time("string_short_plus") { WORDS.each { |word| $result = word + "-" + word } }
time("string_index") { N.times { |i| $result = TEXT[i] == "w" || TEXT[i, 3] } }
time("string_set") { text = TEXT.dup; N.times { |i| text[i] = "x" } }
time("string_tail") { text = TEXT[0, N]; text = text[1..] until text.empty? }
time("string_drop_back") { text = TEXT[0, N] + "\n" * N; N.times { text.chomp! }; text.chop! until text.empty? }
time("string_compare") { other = TEXT + ""; 100.times { $result = TEXT == other && TEXT <=> other } }
time("string_search") { 20.times { $result = TEXT.include?("w1 w1 x") || TEXT.index("!") || TEXT.rindex("?") } }
time("string_search_repeats") { ("a" * N).index("a" * (N / 10) + "b") }
time("string_short_search") { WORDS.count { |word| word.start_with?("w1") || word.end_with?("a") || word.include?("b") } }
time("string_chars") { TEXT.chars.size + TEXT.bytes.sum + TEXT.each_char.count { |c| c == "w" } }
time("string_split") { TEXT.split.size + TEXT.lines.sum { |line| line.chomp.split("w").size } }
time("string_gsub") { TEXT.gsub("w1", "x").sub("zz", "") }
time("string_case") { 10.times { $result = TEXT.upcase.downcase.reverse } }
time("string_short_case") { WORDS.each { |word| $result = word.capitalize.strip.downcase } }
time("string_tr_count") { 5.times { $result = TEXT.tr("a-m", "n-z").delete("0-4").squeeze.count("n-q") } }
time("string_short_tr_count") { WORDS.each { |word| $result = word.delete(".,").tr("ab", "ba").count("aeiou") } }
time("string_pad") { WORDS.each { |word| $result = word.ljust(10) + word.rjust(8, ".") + "-" * 5 } }
time("string_succ") { name = +"a"; N.times { name = name.succ } }
time("string_to_number") { N.times { $result = "12345".to_i + "2.5".to_f } }
time("string_to_sym") { WORDS.each { |word| $result = word.to_sym.to_s } }
time("string_accented") { 20.times { |i| $result = ACCENTED.size + ACCENTED[N + i].ord }; ACCENTED.chars }

time("integer_to_s") { NUMBERS.each { |n| $result = n.to_s.size + n.to_s(2).size } }
time("integer_math") { NUMBERS.sum { |n| n.gcd(360) + n.pow(5, 1009) + Integer.sqrt(n) + n.digits.sum + n.divmod(7)[1] } }
time("float_to_s") { FLOATS.each { |x| $result = x.to_s } }
time("float_round") { FLOATS.sum { |x| x.round(2) + x.floor + x % 3 } }
time("float_math") { FLOATS.sum { |x| Math.sin(x) + Math.log(x + 1) + Math.sqrt(x) + x**1.5 + x**3 } }
time("format_integers") { N.times { |i| $result = format("%5d %-8s %02x", i, WORDS[i], i & 255) } }
time("format_floats") { FLOATS.each { |x| $result = format("%8.2f", x) } }
time("output") { N.times { $stdout.print "" } }

time("call_keywords") { options = { a: 1, c: 3 }; N.times { |i| $result = keywords(a: i) + keywords(**options) } }
time("call_splat") { PAIRS.sum { |pair| splat(*pair, 1) } }
time("call_respond_to") { NUMBERS.count { |n| n.respond_to?(:each) || Array(n).empty? || n.class.name.empty? } }
time("exception_raise") { N.times { fail_below(5) rescue ArgumentError } }
time("gc_trees") { kept = tree((N * 10).bit_length); (N / 100).times { tree(10) }; kept }
