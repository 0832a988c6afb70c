# Pipelines: Structs and Hashes through group_by, sort_by, sum and format.
# Timed at size 190000.
Sale = Struct.new(:id, :region, :product, :units, :price) do
  def revenue = units * price
end
REGIONS = %i[north south east west].freeze
PRODUCTS = %w[bolt nut washer screw rivet hinge bracket].freeze

sales = (1..(ARGV[0] || 200).to_i).map do |id|
  Sale.new(id, REGIONS[id * id % 7 % 4], PRODUCTS[id * 31 % 17 % 7], id % 13 + 1, (id * 37 % 1000) / 100.0 + 0.5)
end

sales.group_by(&:region).sort.each do |region, group|
  revenues = group.map(&:revenue)
  mean = revenues.sum / revenues.size
  spread = Math.sqrt(revenues.sum { |revenue| (revenue - mean)**2 } / revenues.size)
  puts format("%-6s %7d %14.2f %8.3f %8.3f", region, group.size, revenues.sum, revenues.sort[group.size / 2], spread)
end

rows = sales.map { |sale| { product: sale.product, large: sale.units > 6, revenue: sale.revenue.round(2) } }
totals = rows.each_with_object(Hash.new(0.0)) { |row, sums| sums[[row[:product], row[:large]]] += row[:revenue] }
p totals.transform_values { |total| total.round(1) }.max_by(3) { |_, total| total }
p sales.sort_by { |sale| [-sale.units, sale.price, sale.id] }.first(3).map(&:id)
p sales.each_slice(50).map { |batch| batch.sum(&:units) }.each_cons(2).count { |a, b| b > a }
p sales.map(&:product).tally.min_by { |product, count| [count, product] }, sales.uniq { |sale| [sale.region, sale.units] }.size
csv = sales.map { |sale| sale.to_a.join(",") }
p csv.sum { |line| line.split(",").last.to_f }.round(2)
