# A fixed-point shader built from general helpers that are always called with constant options.
#
# Effect: inlining pays through what it enables. Each helper is large but mostly tests of its options, and once it
# is inlined the tests fold and a few instructions remain. The helpers grow in steps, so the `inline.max_size` curve
# is a staircase. `describe` is as large and gains nothing: inlining it only costs compile fuel.
#
# Usage: layers.rb [FRAMES]

def wrap(value, limit, mode)
  if mode == :repeat
    value & (limit - 1)
  else
    value < 0 ? 0 : (value >= limit ? limit - 1 : value)
  end
end

def blend(below, above, mode)
  case mode
  when :add then below + above
  when :multiply then below * above >> 8
  when :screen then 255 - ((255 - below) * (255 - above) >> 8)
  when :difference then (below - above).abs
  else above
  end
end

def pattern(x, y, kind:, scale: 1, invert: false)
  x *= scale
  y *= scale
  value =
    case kind
    when :stripes then (x & 8) * 31
    when :checks then ((x ^ y) & 16) * 15
    when :rings then (x * x + y * y) >> 3 & 255
    when :slope then (x + y) & 255
    when :noise then (x * 7919 + y * 104_729) * (x + y + 31) >> 7 & 255
    else 0
    end
  invert ? 255 - value : value
end

def shade(x, y, frame)
  u = wrap(x + frame, 64, :repeat)
  v = wrap(y - 4, 16, :clamp)
  colour = blend(pattern(u, v, kind: :rings), pattern(u, v, kind: :checks, scale: 3), :screen)
  colour = blend(colour, pattern(x, y, kind: :noise, invert: true), :multiply)
  wrap(blend(colour, frame & 63, :add), 256, :clamp)
end

def describe(sum)
  code = sum % 7 == 0 ? sum / 7 : sum * 3 + 1
  code = code % 5 == 0 ? code / 5 : code + 11
  code = code % 3 == 0 ? code / 3 : code ^ 0x55
  code = code % 2 == 0 ? code / 2 : code - 9
  code & 0xff
end

def render_row(y, frame)
  sum = 0
  32.times { |x| sum += shade(x, y, frame) }
  sum
end

def render(frame)
  sum = 0
  24.times { |y| sum += render_row(y, frame) }
  sum + describe(sum)
end

frames = (ARGV[0] || 300).to_i
checksum = 0
frames.times { |frame| checksum += render(frame) }
puts checksum
