# String and Symbol.
def attempt
  p yield
rescue StandardError => e
  p e.class
end

s = "hello world"
p [0, 4, -1, 10, 11, -11, -12].map { |i| s[i] }
p [[0, 5], [6, 99], [11, 1], [12, 1], [-5, 2], [3, 0], [3, -1]].map { |i, n| s[i, n] }
p [0..4, 0...4, 6.., -5..-2, 4..2, 11..12, 12..13, ..2, -20..3].map { |range| s[range] }
p s["wor"], s["x"], s.slice(1, 2), s.size, s.bytesize, s.getbyte(1), s.getbyte(-1), s.getbyte(11), s.ord, s.byteslice(1, 3)
p s.index("o"), s.index("o", 5), s.index("z"), s.index(""), s.index("d", -1), s.rindex("o"), s.rindex("o", 6)
p [s.include?("lo w"), s.include?("ow"), s.start_with?("x", "he"), s.end_with?("world"), s.end_with?("x" * 20), s.empty?]
p ["a" + "b", "ab" * 3, "ab" * 0, "a" <=> "b", "ab" <=> "a", "a" <=> "a", "a" <=> 1, "a" == "a", "a" == :a, "a" < "B"]
p ["abc" == "abd", "" == "", "a".eql?("a"), "a".equal?("a"), "a".hash == "a".dup.hash, "Ab".casecmp?("aB"), "b".between?("a", "c")]
p " a  b\tc\n".split, "a,b,,c,,".split(","), "a,b,,".split(",", -1), "a,b,c".split(",", 2), "abc".split(""), ",a".split(",")
p "".split(","), " a b c ".split(" ", 2), "a--b".split("--"), "   ".split, "a=b=c".partition("="), "a=b=c".rpartition("=")
p "a\nb\n\nc".lines, "a\r\nb\n".lines(chomp: true), "ab".chars, "ab".bytes, "ab".each_char.with_index.to_a, "ab".sum
p [" a \n".strip, " a ".lstrip, " a ".rstrip, "a\r\n".chomp, "a\n\n".chomp, "ab".chomp("b"), "ab".chop, "".chop]
p [s.sub("o", "0"), s.gsub("o", "00"), s.gsub("x", "y"), s.gsub("l") { |m| m.upcase }, s.gsub("o", "[\\0]"), "ab".gsub("", "-")]
p [s.gsub("o", "o" => 1), s.scan("l"), s.delete_prefix("he"), s.delete_suffix("x")]
p [s.tr("lo", "01"), s.tr("a-y", "b-z"), s.tr("^aeiou", "*"), s.tr("a-m", "_"), s.tr("l", ""), "a-b".tr("-", "+")]
p [s.count("lo"), s.count("a-z", "^l"), s.delete("l-o"), s.squeeze, "aabb  c".squeeze(" "), s.reverse]
p [s.upcase, "ABC".downcase, "hELLO".capitalize, "aB1".swapcase, "a".ljust(3), "a".rjust(4, "xy"), "a".center(6, "*"), s.center(2)]
p %w[a az Zz zz 9 a9 1.9 a-9 Az z9 *].map(&:succ), "a".upto("e").to_a, ("8".."11").to_a, ("aa".."ad").to_a
p ["12", " -12x", "+3", "1_000", "1__0", "x", "", "0x1f", "007", "-4611686018427387904"].map(&:to_i), "ff".to_i(16), "0b11".to_i(2)
p "q\"\\\n\t\e\#{x} \#$y # \0\x7f", "a".to_sym, "#{1}#{nil}#{:a}#{2.5}#{[1, "b"]}"

t = "abc".dup
u = t.dup
t << "d" << 101
t[0] = "XY"
t[-1] = ""
t[1, 2] = "-"
t[2..] = "end"
t["en"] = "E"
t.insert(1, "_").insert(-1, "!").insert(-2, "?").prepend("<").concat(">", ">")
t.setbyte(0, 91)
p t, u, t.slice!(0, 2), t.slice!(-1), t, t << t
p u.upcase!, u.upcase!, u.sub!("B", "b"), u.gsub!("z", ""), u.reverse!, u.strip!, u.chop!, u.replace("new"), u.clear
3.times { p "literal" << "!" }
key = "key".dup
table = { key => 1 }
key << "s"
p table, table.keys[0].frozen?, String.new, String.new("a") << "b", "a".frozen?, "a".freeze.dup.frozen?, (+"a".freeze) << "b"
attempt { "a".freeze << "b" }
attempt { "a".freeze.setbyte(0, 1) }
attempt { "a" + 1 }
attempt { "a" * -1 }
attempt { "a" < 1 }
attempt { "".ord }
attempt { "a".dup[5] = "b" }
attempt { "a"[nil] }

w = "naïve → café"
p w, w.size, w.bytesize, w[2], w[-4..], w.index("c"), w.reverse, w.upcase, w.center(16, "·"), "é".ord, "".dup << 8594
p w.chars.size, w.count("^a"), w.delete("a"), w.split("→"), w.ascii_only?, ("abc".dup.tap(&:size) << "é").size

p [:a, :a?, :a=, :"a b", :+, :[]=, :@a, :$b, :"9", :"", :A].map(&:inspect), { a?: 1, "a=": 2, "+": 3, "a b": 4 }
p [:a <=> :b, :a == :a, :a == "a", :ab.size, :ab.to_s << "c", :ab.to_sym, :ab.upcase, :ab[0], :ab.start_with?("a"), :a < :b]
p :upcase.to_proc.call("a"), %i[b c a].sort, :a.frozen?
p "a\0b c".split, "\u0085", "héé€😀".chop.chop, "aabéé  b".squeeze, "aabéé  b".squeeze("a "), "héllo".count("^l")
p (String.new << 200 << 169 << "a").then { |binary| [binary.bytes, binary.size, binary.ascii_only?] }
p "Ångström à é".then { |word| [word.tr("àéöÅ", "aeo"), word.tr("^a-zö", "·"), word.tr("a-m", "а-я"), word.delete("à-ö", "^é")] }
p "plain".tr("a", "ä"), "plain".count("äa"), "ééàà".squeeze("é"), "éé".tr("éé", "ab")
