"""What is kept between iterations: targets, and the experience behind them."""
