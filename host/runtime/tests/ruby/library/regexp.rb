def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

# Each pattern against each text.
PATTERNS = [
  /a+/, /a*?b/, /a++a/, /a{2}/, /a{,2}b/, /a{1,2}+/, /a{/, /(a|ab)(c|bcd)?/, /^\w+$/, /\A.\z/, /b\Z/, /\bc/, /\Bb/, /a.c/m,
  /(?<=a)b/, /(?<!a)b/, /a(?=b)/, /a(?!b)/, /(?>a+)b/, /(\w)\1/, /(?<x>.)\k<x>/, /(?<x>a)(b)/, /[^a-c\s]/, /[a-z&&[^aeiou]]+/,
  /[[:upper:]][[:alpha:]]*/, /\p{Lu}/, /\d+\.?\d*/, /\h\H/, /[\w-]+/, /[\]a]/, /É/i, /a(?i)B|C/, /a b # note
  /x, /\s+/, /\u00e9/, /a\Kb/, /\R/, /(?:a|)*b/, /()/, /$/, /^/, /\//
].freeze
TEXTS = ["", "aab", "abcd", "a\nc\n", "Élan é 3.14", "x-ray]/AB\r\n"].freeze
PATTERNS.each { |pattern| puts "#{pattern.inspect} #{TEXTS.map { |text| text.scan(pattern) }}" }

date = /(?<year>\d{4})-(?<month>\d\d)(-(?<day>\d\d))?/
found = date.match("né 2024-05!")
p found, found[:year], found["month"], found[-1], found[1..], found.pre_match, found.post_match, found.names
p found.named_captures, found.offset(0), found.byteoffset(:month), found.values_at(0, :day), found.deconstruct_keys([:year])
p date.source, date.names, date.named_captures, date.to_s, /a/mix.options, /a/ == Regexp.new("a"), /#{/b/i}+/
p Regexp.escape("a.b *\n"), Regexp.union("a.", /b/i), Regexp.union([]), Regexp.new("a/b", Regexp::IGNORECASE)
show { found[:hour] }
show { found.begin(9) }
["(", "a)", "[a", "[b-a]", "*"].each { |source| show { Regexp.new(source) } }
show { "a" =~ "a" }

# `$~` belongs to the method that matched.
def other_match = "zz" =~ /z/
p "say 12+34 now" =~ /(\d+)\+(\d+)/, other_match, $~, $1, $2, $3, $&, $`, $', $+, Regexp.last_match(2)
p "a".match?(/b/), $1, "a" !~ /b/, $~, $1
p(/(?<key>\w+)=(?<value>\w*)/ =~ "size=3" && [key, value])
p(%w[12 ab ?].map do |word|
  case word
  when /\A(\d)(\d)/ then $2 + $1
  when /[a-z]/ then $&
  end
end)
p %w[a1 b c2].grep(/\d/) { $& }, %w[a1 b].grep_v(/\d/), %w[a1 b].all?(/\w/), :name =~ /m/, :name[/a./], nil =~ /a/

text = "one two  three"
p text.sub(/(\w+) (\w+)/, '\2 \1'), text.gsub(/\w+/) { |word| word.capitalize }, text.gsub(/(\w)(\w*)/) { $2 + $1 }
p text.gsub(/[eo]/, "e" => "3"), text.gsub(/(?<v>[aeiou])/, '<\k<v>\0\\\\>'), text.gsub(//, "-"), text.gsub("t", '\0\0')
p text.gsub(/o/).to_a, text.gsub(/o/).with_index { |_, index| index }, text.dup.sub!(/x/, ""), text.dup.gsub!(/\s+/, " ")
p text.split(/\s/), text.split(/(\s+)/), text.split(//, 3), "a,b,,".split(/,/, -1), "aXbX".split(/(?=X)/), "é1".split(/\b/)
p text[/t\w+/], text[/(t)(w)/, 2], text[/(?<x>h.)/, :x], text.index(/t/, 5), text.rindex(/t./), text.start_with?(/n|o/)
p text.partition(/\s+/), text.rpartition(/\s/), text.match(/t(.)/, 5), text.match("e") { |match| match.end(0) }
text[/\w+\z/] = "3"
p text.slice!(/\s+/), text
show { text[/x/] = "" }
text.scan(/(\w)(\w)/) { |a, b| print b, a, $~.begin(0) }
puts
p "a\n" =~ /\n(?!^)/, "a\n" =~ /\n(?=^)/, "a\nb" =~ /(?<=^)b/, "" =~ /^/
