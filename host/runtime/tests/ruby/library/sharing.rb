# Long parts of Arrays and Strings share storage until one of them changes. A few of each take random turns at
# being sliced and changed, so a write that showed through would change the sums.
$seed = 1
def random(limit) = ($seed = ($seed * 1_103_515_245 + 12_345) % 2**31) / 256 % limit

def change_array(list, other, n)
  case random(26)
  when 0 then return other[1..] || []
  when 1 then return other[random(other.size + 1), 600]
  when 2 then return other.dup
  when 3 then return other.take(400).freeze.drop(3)
  when 4 then return Array.new(500 + random(300)) { |i| i.even? ? i : [i] }
  when 5 then _, *list = other
  when 6 then list.replace(other)
  when 7 then random(40).times { list.shift }
  when 8 then random(40).times { list.pop }
  when 9 then random(40).times { list.unshift([n]) }
  when 10 then random(40).times { list << n }
  when 11 then list[random(list.size + 3)] = n
  when 12 then list.insert(random(list.size + 1), n, [n], n)
  when 13 then list.delete_at(random(list.size + 1))
  when 14 then list.slice!(random(list.size + 1), random(9))
  when 15 then list[random(list.size + 1), random(5)] = other.first(random(7))
  when 16 then list.rotate!(random(1000) - 500)
  when 17 then list.reverse!
  when 18 then list.fill(n, random(list.size + 1), random(70))
  when 19 then list.reject! { |element| element == n % 100 }
  when 20 then list.unshift(*other.last(3))
  when 21 then list.concat(list.shift(300))
  when 22 then list.map! { |element| element || n }
  when 23 then list.clear if random(9) == 0
  when 24 then list[list.size + 2] = list.pop(2).size
  when 25 then return list.rotate(n)
  end
  list
end

def change_string(text, other, n)
  case random(20)
  when 0 then return other[1..] || +""
  when 1 then return other[random(other.size + 1), 600]
  when 2 then return other.dup
  when 3 then return other.chop.strip
  when 4 then return Array.new(100 + random(100)) { |i| "#{i * n % 997} " }.join
  when 5 then return other.byteslice(0, 700).freeze[2..] || +""
  when 6 then text.replace(other)
  when 7 then text << "é#{n}\n"[random(2)..].delete_prefix("é")
  when 8 then text.slice!(0, random(9))
  when 9 then text.chop!
  when 10 then text.chomp!
  when 11 then text.strip!
  when 12 then text[random(text.size + 1), random(3)] = "xy"
  when 13 then text.setbyte(random(text.size), 65) unless text.empty?
  when 14 then text.insert(random(text.size + 1), other[-5..] || "")
  when 15 then text << (text.index(other[random(other.size + 1), 1 + random(50)]) || -1).to_s
  when 16 then text << (text.rindex(other[random(other.size + 1), 1 + random(50)], random(900)) || -1).to_s
  when 17 then text << (text <=> other).to_s << (text == other).to_s
  when 18 then text << { other => "same" }.fetch(text + "", "other")
  when 19 then text.delete_prefix!(other[0, 40]) || text.delete_suffix!(text[-40..] || "")
  end
  text
end

lists = Array.new(4) { Array.new(600) { |i| i } }
texts = Array.new(4) { |i| "#{i}abc " * 200 }
1500.times do |n|
  i = random(4)
  lists[i] = change_array(lists[i], lists[random(4)], n)
  texts[i] = change_string(texts[i], texts[random(4)], n)
  next unless n % 60 == 0

  p(lists.map { |list| list.flatten.inject(list.size) { |sum, element| (sum * 31 + (element || 7)) % 1_000_003 } })
  p(texts.map { |text| text.bytes.inject(text.size) { |sum, byte| (sum * 31 + byte) % 1_000_003 } })
end

shared = Array.new(300, 0)
part = shared[1..]
p shared.frozen?, part.frozen?, part.freeze.frozen?, part.dup.frozen?, part.clone.frozen?
[-> { part << 1 }, -> { part.shift }, -> { part.unshift(1) }, -> { part.clear }, -> { part.sort! }].each do |change|
  change.call
rescue FrozenError => e
  p e.class
end
