def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

["é\n\"\#{a} #a \\ \u{1f600}\x7f\0", "\xff"].each { |text| p text.dump, text.dump.undump == text }
['a', '"a', '"\x"', '"\u00e9\xff"'].each { |text| show { text.undump } }
p "aabbcc".tr_s("ab", "x"), "aabb".tr_s("a-b", "xy"), "a".dup.tr_s!("b", "c"), %w[17 0x1f -0b11 9].map(&:oct)
p " xaxbx ".strip("x "), "éaé".lstrip("é"), "12a34".rstrip("0-9", "^3"), "a\n\n\nb\nc\n\n".lines(""), "é\r\n".grapheme_clusters
p "héllo".dup.bytesplice(1, 2, "e"), "abc".dup.bytesplice(1.., "xyz", 1..1), String.try_convert(1), String.new("a", encoding: "binary") << 200
show { "é".dup.bytesplice(1, 1, "") }
p "a\xe2\x82b\xff".scrub, "a\xffb".scrub("?"), "\xe2\x82".scrub { |bytes| bytes.unpack1("H*") }
p :a.casecmp(:B), :a.casecmp?(:A), :a.casecmp("a"), :az.next, :abc.slice(1), :a.encoding
letters = "ab".each_char
p letters, letters.size, letters.next, letters.next, "é".each_byte.size, "a".upto("c").size
p (1..40).map { |n| " aab#{n}\xff".scrub("?").tr_s("a", "x").strip(" ?").dump.undump }.last(2)
