# Bytes and Strings: run-length, LZW and Huffman coding of a made-up genome.
# Timed at size 1000000.
Node = Struct.new(:weight, :symbol, :left, :right)

def genome(length)
  seed = 42
  result = String.new
  length.times { result << "aaaaccgtta"[(seed = (seed * 3877 + 29_573) % 139_968) * 10 / 139_968] }
  result
end

def run_length(text) = text.chars.chunk_while { |a, b| a == b }.map { |run| "#{run.size}#{run.first}" }.join

def lzw(text)
  dictionary = (0..127).to_h { |byte| [byte.chr, byte] }
  codes = []
  phrase = ""
  text.each_char do |character|
    longer = phrase + character
    next phrase = longer if dictionary.include?(longer)

    codes << dictionary[phrase]
    dictionary[longer] = dictionary.size
    phrase = character
  end
  codes << dictionary[phrase]
end

def code_table(node, prefix = "")
  node.symbol ? { node.symbol => prefix } : code_table(node.left, "#{prefix}0").merge(code_table(node.right, "#{prefix}1"))
end

def huffman(text)
  nodes = text.each_char.tally.map { |symbol, weight| Node.new(weight, symbol) }
  while nodes.size > 1
    left, right = nodes.sort_by!(&:weight).shift(2)
    nodes << Node.new(left.weight + right.weight, nil, left, right)
  end
  table = code_table(nodes.first)
  bits = text.each_char.with_object(+"") { |character, out| out << table[character] }
  (0...bits.size).step(8).map { |i| bits[i, 8].ljust(8, "0").to_i(2) }
end

text = genome((ARGV[0] || 400).to_i)
checksum = ->(numbers) { numbers.inject(0) { |sum, number| (sum * 31 + number) & 0xffff_ffff }.to_s(16) }
puts run_length(text).size, checksum.(lzw(text)), checksum.(huffman(text)), checksum.(text.reverse.tr("acgt", "tgca").bytes)
